! Reductions over teams and over one team's threads follow the kernels before them, with and without
! `nowait`.
!
! Path: tasks == 20, slow_path_tasks == 0
subroutine reductions_see_earlier_kernels
  use checks
  implicit none
  integer, parameter :: n = 1000
  integer, allocatable :: x(:)
  integer :: want(n), round, i, total, most, least, queued
  double precision :: half

  x = range_of(1, n)
  want = x
  !$omp target data map(to: x)
  do round = 1, 10
    !$omp target teams distribute parallel do
    do i = 1, n
      x(i) = stepped(x(i), round)
    end do
    want = stepped(want, round)

    total = round
    most = 0
    !$omp target teams distribute parallel do reduction(+: total) reduction(max: most)
    do i = 1, n
      total = total + x(i)
      most = max(most, x(i))
    end do
    call expect("sum", total, round + sum(want))
    call expect("max", most, maxval(want))

    least = huge(least)
    !$omp target parallel do reduction(min: least) map(tofrom: least)
    do i = 1, n
      least = min(least, x(i))
    end do
    call expect("min", least, minval(want))

    half = 0
    !$omp target teams distribute parallel do reduction(+: half)
    do i = 1, n
      half = half + 0.5d0*x(i)
    end do
    call expect("real sum", nint(2*half), sum(want))

    queued = 0
    !$omp target teams distribute parallel do nowait depend(inout: x)
    do i = 1, n
      if (i == n) call spin(300)
      x(i) = stepped(x(i), 1)
    end do
    !$omp target teams distribute parallel do nowait depend(in: x) reduction(+: queued)
    do i = 1, n
      queued = queued + x(i)
    end do
    !$omp taskwait
    want = stepped(want, 1)
    call expect("queued sum", queued, sum(want))
  end do
  !$omp end target data
end subroutine
