! One kernel runs over a pointer that moves between mapped arrays, their sections and other bounds.
!
! Path: tasks == 24, slow_path_tasks == 0, plan_misses <= 2, early_returns >= 25
subroutine pointer_follows_its_target
  use checks
  implicit none
  integer, parameter :: n = 120
  integer, target :: a(n), b(n)
  integer, pointer :: p(:)
  integer :: want_a(n), want_b(n), round

  a = 1
  b = 2
  want_a = a
  want_b = b
  !$omp target data map(tofrom: a, b)
  do round = 1, 6
    p => a
    call step_twice(p)
    want_a = stepped(stepped(want_a, range_of(1, n)), n)
    p => b
    call step_twice(p)
    want_b = stepped(stepped(want_b, range_of(1, n)), n)
    p(round:) => a
    call step_twice(p)
    want_a = stepped(stepped(want_a, range_of(round, round + n - 1)), n)
    p(0:) => b(round + 10:round + 49)
    call step_twice(p)
    want_b(round + 10:round + 49) = stepped(stepped(want_b(round + 10:round + 49), range_of(0, 39)), 40)
  end do
  !$omp end target data
  call expect("a", a, want_a)
  call expect("b", b, want_b)
  call expect("the host's pointer", merge(1, 0, associated(p, b(16:55))), 1)

contains

  subroutine step_twice(q)
    integer, pointer :: q(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = lbound(q, 1), ubound(q, 1)
      q(i) = stepped(q(i), i)
    end do
    !$omp target teams distribute parallel do nowait depend(inout: q)
    do i = lbound(q, 1), ubound(q, 1)
      q(i) = stepped(q(i), size(q))
    end do
    !$omp taskwait
  end subroutine
end subroutine
