! A task on an assumed-shape array must wait for a host task, so it starts after its routine has
! returned.
!
! Path: tasks == 12, slow_path_tasks <= 12
subroutine slow_task_outlives_its_routine
  use frames
  implicit none
  integer :: a(100), want(100), round, step

  a = 1
  want = a
  !$omp parallel num_threads(2)
  !$omp single
  do round = 1, 4
    !$omp task depend(inout: a) shared(a)
    call spin(2000)
    a = a + 1
    !$omp end task
    want = want + 1
    do step = 1, 3
      call queue_step(a, step)
      want = stepped(want, step + range_of(1, 100))
    end do
    call wait_over_dead_frames
    call expect("a", a, want)
  end do
  !$omp end single
  !$omp end parallel
end subroutine
