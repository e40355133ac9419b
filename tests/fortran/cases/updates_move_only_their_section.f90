! Updates of sections come between kernels, as in a halo exchange, and move nothing else.
!
! Path: tasks == 0, slow_path_tasks == 0, planned_updates >= 33, early_returns >= 31
subroutine updates_move_only_their_section
  use checks
  implicit none
  integer, parameter :: n = 100
  integer, allocatable :: x(:)
  integer :: want(-1:n), round, i

  allocate (x(-1:n), source=5)
  want = x
  !$omp target data map(tofrom: x)
  do round = 1, 15
    !$omp target teams distribute parallel do
    do i = -1, n
      if (i == n) call spin(200)
      x(i) = stepped(x(i), i + round + 1)
    end do
    want = stepped(want, range_of(-1, n) + round + 1)

    x = -7
    !$omp target update from(x(n - 1:n))
    call expect("the section", x(n - 1:n), want(n - 1:n))
    call expect("elements outside it that moved", count(x(:n - 2) /= -7), 0)
    x(-1:0) = x(n - 1:n)
    !$omp target update to(x(-1:0))
    want(-1:0) = want(n - 1:n)
    x = -9
    if (mod(round, 5) == 0) call check_whole(x)
  end do
  !$omp end target data
  call expect("x", x, want)

contains

  subroutine check_whole(y)
    integer :: y(:)
    !$omp target update from(y)
    call expect("an assumed-shape array", y, want)
  end subroutine
end subroutine
