! A routine on the device reads a module's scalar and its allocatable, as they were last sent.
!
! Path: tasks == 0, slow_path_tasks == 0, planned_updates >= 18, early_returns >= 43
module declared_tables
  implicit none
  integer :: offset
  integer, allocatable :: table(:)
  !$omp declare target(offset, table)
contains
  integer function looked_up(i)
    !$omp declare target
    integer, value :: i
    looked_up = table(i) + offset
  end function
end module

subroutine declare_target_variables_follow_updates
  use checks
  use declared_tables
  implicit none
  integer, parameter :: n = 64
  integer :: x(n), want(n), round, step, i

  x = 0
  want = 0
  !$omp target data map(tofrom: x)
  do round = 1, 3
    allocate (table(1 - round:n))
    table = round*range_of(1 - round, n)
    !$omp target enter data map(always, to: table)
    do step = 1, 6
      offset = 10*round + step
      !$omp target update to(offset)
      !$omp target teams distribute parallel do
      do i = 1, n
        x(i) = stepped(x(i), looked_up(i))
      end do
      want = stepped(want, table(1:) + offset)
    end do
    !$omp target exit data map(release: table)
    deallocate (table)
  end do
  !$omp end target data
  call expect("x", x, want)
end subroutine
