! Each kind of combined loop runs every iteration once, whatever its bounds and its grid are.
!
! Path: tasks == 0, slow_path_tasks == 0
subroutine loops_run_each_iteration_once
  use checks
  implicit none
  integer, parameter :: n = 700
  integer :: x(n), want(n), teams(n), count, i, j, k, hits
  integer(8) :: wide

  do count = 0, n, 350
    x = 0
    hits = 0
    !$omp target data map(tofrom: x)
    !$omp target teams distribute parallel do num_teams(3) thread_limit(32)
    do i = count, 1, -1
      x(i) = x(i) + 1
    end do
    !$omp target teams distribute parallel do simd
    do wide = 1, int(count, 8)
      x(wide) = x(wide) + 10
    end do
    !$omp target teams distribute parallel do collapse(3) num_teams(11)
    do k = 0, count/35 - 1
      do j = 0, 6
        do i = 1, 5
          x(35*k + 5*j + i) = x(35*k + 5*j + i) + 100
        end do
      end do
    end do
    !$omp target parallel do
    do i = 1, count
      x(i) = x(i) + 1000
    end do
    !$omp target teams loop
    do i = 1, count
      x(i) = x(i) + 10000
    end do
    !$omp target teams distribute parallel do map(tofrom: hits)
    do i = 2, count, 2
      !$omp atomic
      hits = hits + 1
    end do
    !$omp end target data
    want = merge(11111, 0, range_of(1, n) <= count)
    call expect("x", x, want)
    call expect("atomic updates", hits, count/2)
  end do

  !$omp target teams distribute parallel do num_teams(3) thread_limit(32)
  do i = 1, n
    teams(i) = merge(-1, 10*omp_get_num_teams() + omp_get_team_num(), omp_is_initial_device())
  end do
  call expect("the first team", minval(teams), 30)
  call expect("the last team", maxval(teams), 32)
end subroutine
