! One routine runs over the allocatable components of two objects in turn. A component is allocated
! anew between launches, and the host's descriptors are still the host's at the end.
!
! Path: tasks == 24, slow_path_tasks == 0, plan_misses <= 2, early_returns >= 28
module patches
  use checks
  implicit none
  type patch
    integer :: weight
    integer, allocatable :: cells(:), sources(:)
  end type
contains
  subroutine step_twice(p)
    type(patch) :: p
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: p%cells) map(to: p%sources)
    do i = 1, size(p%sources)
      p%cells(i) = stepped(p%cells(i), p%sources(i))
    end do
    !$omp target teams distribute parallel do nowait map(tofrom: p%cells)
    do i = lbound(p%cells, 1), ubound(p%cells, 1)
      p%cells(i) = stepped(p%cells(i), i + 10)
    end do
    !$omp taskwait
  end subroutine

  subroutine step_on_host(p)
    type(patch) :: p
    p%cells(1:) = stepped(p%cells(1:), p%sources)
    p%cells = stepped(p%cells, range_of(lbound(p%cells, 1), ubound(p%cells, 1)) + 10)
  end subroutine
end module

subroutine allocatable_components_follow_their_object
  use patches
  implicit none
  type(patch) :: left, right, want_left, want_right
  integer :: round, step

  left = patch(1, range_of(1, 50), range_of(51, 100))
  right%sources = range_of(1, 80)
  want_left = left
  !$omp target enter data map(to: left%cells, left%sources)
  do round = 1, 3
    allocate (right%cells(-round:80), source=round)
    want_right = right
    !$omp target enter data map(to: right%cells, right%sources)
    do step = 1, 4
      call step_twice(left)
      call step_twice(right)
      call step_on_host(want_left)
      call step_on_host(want_right)
    end do
    !$omp target exit data map(from: right%cells) map(release: right%sources)
    call expect("right", right%cells, want_right%cells)
    deallocate (right%cells)
  end do
  !$omp target exit data map(from: left%cells) map(release: left%sources)
  call expect("left", left%cells, want_left%cells)
  call expect("its sources", left%sources, want_left%sources)
  call expect("its weight", left%weight, 1)
end subroutine
