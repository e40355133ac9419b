! Each function of the module `funnel` does what its C counterpart does.
!
! Path: tasks == 2, slow_path_tasks == 0
subroutine module_funnel_reaches_the_runtime
  use, intrinsic :: iso_c_binding
  use checks
  use funnel
  implicit none
  integer, parameter :: n = 1000
  character(40) :: setting
  integer, pointer :: x(:)
  type(c_ptr) :: memory
  integer :: mode, names

  call get_environment_variable("FUNNEL_MODE", setting)
  mode = merge(FUNNEL_MODE_MASTER_ONLY, FUNNEL_MODE_PER_THREAD, setting == "master-only")
  call expect("mode", funnel_get_mode(), mode)
  call get_environment_variable("FUNNEL_DRIVER", setting)
  call expect("driver", funnel_get_driver(), &
              merge(FUNNEL_DRIVER_EMULATOR, FUNNEL_DRIVER_NVIDIA, setting == "emulator"))

  memory = funnel_pinned_alloc(n*c_sizeof(names))
  call expect("alignment", int(mod(transfer(memory, 0_c_intptr_t), int(FUNNEL_PINNED_ALIGNMENT, c_intptr_t))), 0)
  call c_f_pointer(memory, x, [n])
  x = 0
  call add_one(x)
  call funnel_set_mode(FUNNEL_MODE_OFF)
  call expect("mode after it was set", funnel_get_mode(), FUNNEL_MODE_OFF)
  call funnel_set_mode(mode)
  call add_one(x)
  call expect("elements that are wrong", count(x /= 2), 0)
  call funnel_pinned_free(memory)

  setting = "tasks"
  call expect("a padded name", int(funnel_statistic(setting)), 2)
  call expect("an unknown name", int(funnel_statistic("task")), -1)
  call expect("a negative index", len(funnel_statistic_name(-1)), 0)
  names = 0
  do while (funnel_statistic_name(names) /= "")
    call expect(funnel_statistic_name(names), int(min(funnel_statistic(funnel_statistic_name(names)), 0_c_int64_t)), 0)
    names = names + 1
  end do
  call expect("many names", min(names, 20), 20)

  call expect("a device has a lane", merge(1, 0, funnel_lane(0) /= 0), 1)
  call expect("and a stream", merge(1, 0, c_associated(funnel_lane_stream(0))), 1)
  call expect("the host has none", int(funnel_lane(omp_get_initial_device())), 0)

contains

  subroutine add_one(y)
    integer :: y(n), i
    !$omp target teams distribute parallel do nowait
    do i = 1, n
      y(i) = y(i) + 1
    end do
    !$omp taskwait
  end subroutine
end subroutine
