! Two chains of tasks over explicit-shape arrays meet in each round, and a blocking kernel with
! `depend` sees both.
!
! Path: tasks == 60, slow_path_tasks == 0
subroutine explicit_shape_chains_keep_their_order
  use checks
  implicit none
  integer, parameter :: n = 300
  integer :: a(n), b(n), want_a(n), want_b(n), round, last

  a = range_of(1, n)
  b = 0
  want_a = a
  want_b = b
  !$omp target data map(tofrom: a, b)
  do round = 1, 20
    call step(a, n, round)
    call step(b, n, 2*round)
    call add(a, b, n)
    want_b = stepped(want_b, 2*round)
    want_a = stepped(stepped(want_a, round), want_b)
    if (mod(round, 5) /= 0) cycle
    !$omp target depend(in: a) map(from: last)
    last = a(n)
    !$omp end target
    call expect("blocking kernel", last, want_a(n))
  end do
  !$omp taskwait
  !$omp end target data
  call expect("a", a, want_a)
  call expect("b", b, want_b)

contains

  subroutine step(x, count, term)
    integer :: count, x(count), term, i
    !$omp target teams distribute parallel do nowait depend(inout: x)
    do i = 1, count
      if (i == count) call spin(200)
      x(i) = stepped(x(i), term)
    end do
  end subroutine

  subroutine add(x, y, count)
    integer :: count, x(count), y(count), i
    !$omp target teams distribute parallel do nowait depend(inout: x) depend(in: y)
    do i = 1, count
      x(i) = stepped(x(i), y(i))
    end do
  end subroutine
end subroutine
