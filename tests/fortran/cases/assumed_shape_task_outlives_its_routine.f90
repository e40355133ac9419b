! A routine queues a task on an assumed-shape array and returns before the wait. Under stock LLVM
! the task then reads the descriptor from a dead frame.
!
! Path: tasks == 60, slow_path_tasks == 0, plan_misses == 1
subroutine assumed_shape_task_outlives_its_routine
  use frames
  implicit none
  integer :: a(100), b(70), want_a(100), want_b(70), round, step

  a = 1
  b = 2
  want_a = a
  want_b = b
  !$omp target data map(tofrom: a, b)
  do round = 1, 5
    do step = 1, 6
      call queue_step(a, step)
      call queue_step(b(round:), step)
      want_a = stepped(want_a, step + range_of(1, 100))
      want_b(round:) = stepped(want_b(round:), step + range_of(1, 71 - round))
    end do
    call wait_over_dead_frames
  end do
  !$omp end target data
  call expect("a", a, want_a)
  call expect("b", b, want_b)
end subroutine
