! Kernels that recur see an allocatable dummy as it is now. Its bounds change with the same size,
! which often leaves it at the same address, and its size changes too.
!
! Path: tasks == 32, slow_path_tasks == 0, plan_misses <= 2, early_returns >= 40
subroutine allocatable_dummy_follows_reallocation
  use checks
  implicit none
  integer, allocatable :: x(:), want(:)
  integer :: round, first, last, repeat

  do round = 1, 8
    first = 7 - 3*round
    last = first + 99 + 50*(round/3)
    allocate (x(first:last), source=round)
    want = x
    !$omp target enter data map(to: x)
    do repeat = 1, 4
      call blocking(x)
      call queued(x, repeat)
      !$omp taskwait
      want = stepped(stepped(want, range_of(first, last) + 100), repeat + size(x) + last)
    end do
    !$omp target exit data map(from: x)
    call expect("x", x, want)
    deallocate (x, want)
  end do

contains

  subroutine blocking(y)
    integer, allocatable :: y(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = lbound(y, 1), ubound(y, 1)
      y(i) = stepped(y(i), i + 100)
    end do
  end subroutine

  subroutine queued(y, term)
    integer, allocatable :: y(:)
    integer :: term, i
    !$omp target teams distribute parallel do nowait depend(inout: y)
    do i = lbound(y, 1), ubound(y, 1)
      y(i) = stepped(y(i), term + size(y) + ubound(y, 1))
    end do
  end subroutine
end subroutine
