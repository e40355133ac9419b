! The emulator answers what flang's kernels call in constructs that are not one combined loop.
!
! Only on the emulator: it checks the emulator's teams of one thread
! Path: tasks == 0, slow_path_tasks == 0
subroutine nested_constructs_run_in_every_team
  use checks
  implicit none
  integer :: x(6, 10), seen(0:3), levels(3), bins(4), total, i, j
  integer(8) :: wide

  x = 0
  !$omp target teams distribute num_teams(4)
  do j = 1, 10
    !$omp parallel do schedule(dynamic, 2)
    do i = 1, 6
      x(i, j) = x(i, j) + i + 6*(j - 1)
    end do
  end do
  call expect("distribute, then parallel", pack(x, .true.), range_of(1, 60))

  total = 5
  !$omp target teams distribute num_teams(4) dist_schedule(static, 3) reduction(+: total)
  do wide = 1, 20_8
    total = total + int(wide)
  end do
  call expect("a reduction over teams", total, 215)

  ! Unless it optimises, flang assigns arrays through its runtime, which a GPU does not have.
#ifndef UNOPTIMISED
  bins = 1
  !$omp target teams distribute parallel do num_teams(3) reduction(+: bins)
  do i = 1, 40
    bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1
  end do
  call expect("a reduction of an array", bins, [11, 11, 11, 11])
#endif

  seen = 0
  !$omp target teams num_teams(4)
  !$omp parallel
  !$omp single
  seen(omp_get_team_num()) = seen(omp_get_team_num()) + omp_get_num_teams()
  !$omp end single
  !$omp barrier
  !$omp masked
  seen(omp_get_team_num()) = seen(omp_get_team_num()) + 10
  !$omp end masked
  !$omp critical
  seen(omp_get_team_num()) = seen(omp_get_team_num()) + 100*omp_get_num_threads()
  !$omp end critical
  !$omp sections
  !$omp section
  seen(omp_get_team_num()) = seen(omp_get_team_num()) + 1000
  !$omp section
  seen(omp_get_team_num()) = seen(omp_get_team_num()) + 10000
  !$omp end sections
  !$omp end parallel
  !$omp end target teams
  call expect("teams", seen, [11114, 11114, 11114, 11114])

  total = 0
  !$omp target map(from: levels) map(tofrom: total)
  levels(1) = omp_get_level()
  !$omp parallel
  levels(2) = omp_get_level()
  !$omp parallel
  levels(3) = omp_get_level() + omp_get_thread_num()
  !$omp end parallel
  !$omp end parallel
  !$omp simd reduction(+: total)
  do i = 1, 10
    total = total + i
  end do
  !$omp end target
  call expect("levels", levels, [0, 1, 2])
  call expect("a region without teams runs once", total, 55)
end subroutine
