! A task on an assumed-shape array outlives its routine, and maps the array by itself.
!
! Path: tasks == 20, slow_path_tasks == 0
subroutine unmapped_task_outlives_its_routine
  use frames
  implicit none
  integer :: a(100), want(100), round, step

  a = 1
  want = a
  do round = 1, 5
    do step = 1, 4
      call queue_step(a, step)
      want = stepped(want, step + range_of(1, 100))
    end do
    call wait_over_dead_frames
    call expect("a", a, want)
  end do
end subroutine
