! Tasks over allocatables fork and join by their `depend` clauses alone, with one wait at the end.
!
! Path: tasks == 60, slow_path_tasks == 0
subroutine writer_waits_for_every_reader
  use checks
  implicit none
  integer, parameter :: n = 128
  integer, allocatable :: source(:), left(:), right(:)
  integer :: want_source(n), want_left(n), want_right(n), round

  source = range_of(1, n)
  allocate (left(n), right(n), source=0)
  want_source = source
  want_left = 0
  want_right = 0
  !$omp target data map(tofrom: source, left, right)
  do round = 1, 15
    call fold(left, source, 400)
    call fold(right, source, 100)
    call fold(source, right, 0)
    call fold(right, left, 0)
    want_left = stepped(want_left, want_source)
    want_right = stepped(want_right, want_source)
    want_source = stepped(want_source, want_right)
    want_right = stepped(want_right, want_left)
  end do
  !$omp taskwait
  !$omp end target data
  call expect("source", source, want_source)
  call expect("left", left, want_left)
  call expect("right", right, want_right)

contains

  subroutine fold(x, y, delay)
    integer, allocatable :: x(:), y(:)
    integer :: delay, i
    !$omp target teams distribute parallel do nowait depend(inout: x) depend(in: y)
    do i = 1, n
      if (i == n) call spin(delay)
      x(i) = stepped(x(i), y(i))
    end do
  end subroutine
end subroutine
