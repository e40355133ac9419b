! Kernels that recur see two allocatables of a module, which are allocated anew with the same size
! and another shape.
!
! Path: tasks == 36, slow_path_tasks == 0, plan_misses <= 2, early_returns >= 39
module module_fields
  use checks
  implicit none
  integer, allocatable :: now(:, :), next(:, :)
contains
  subroutine advance(term)
    integer :: term, i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, size(now, 2)
      do i = 0, ubound(now, 1)
        next(i, j) = stepped(now(mod(i + 1, size(now, 1)), j), term)
      end do
    end do
    !$omp target teams distribute parallel do collapse(2) nowait depend(out: now) depend(in: next)
    do j = 1, size(now, 2)
      do i = 0, ubound(now, 1)
        now(i, j) = next(i, j) + j
      end do
    end do
    !$omp taskwait
  end subroutine
end module

subroutine module_allocatables_follow_reallocation
  use module_fields
  implicit none
  integer, allocatable :: want(:, :)
  integer :: rows, step

  do rows = 10, 30, 10
    allocate (now(0:rows - 1, 60/rows), next(0:rows - 1, 60/rows))
    now = reshape(range_of(1, 60), shape(now))
    want = now
    !$omp target enter data map(to: now) map(alloc: next)
    do step = 1, 12
      call advance(step)
      want = stepped(cshift(want, 1, 1), step) + spread(range_of(1, 60/rows), 1, rows)
    end do
    !$omp target exit data map(from: now) map(release: next)
    call expect("now", pack(now, .true.), pack(want, .true.))
    deallocate (now, next)
  end do
end subroutine
