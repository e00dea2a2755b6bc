! The Fortran module. It writes files in the working directory.
module objectives
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  integer :: calls(3) = 0, fuse = 0, code = 0, cells = 12500000
contains
  pure real(dp) function bowl_at(x)
    real(dp), intent(in) :: x(:)
    bowl_at = (x(1) - 3)**2 + (x(2) + 1)**2 + 1
  end function

  ! A worker's call number `fuse` returns `code`.
  recursive subroutine bowl(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    calls(worker) = calls(worker) + 1
    if (calls(worker) == fuse) stat = code
    f = bowl_at(x)
  end subroutine

  ! Compiled with -fstack-arrays, it takes 100 MB of stack.
  recursive subroutine hungry(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    real(dp), volatile :: field(cells)
    field = bowl_at(x)
    f = maxval(field)
  end subroutine

  logical function above_ten(progress)
    type(zosah_progress), intent(in) :: progress
    above_ten = .true.
    if (progress%evaluations == 0) return
    if (progress%f /= bowl_at(progress%x)) error stop 'the progress is not the best point'
    above_ten = progress%f >= 10
  end function
end module

program interface_test
  use, intrinsic :: iso_fortran_env, only: int64
  use objectives
  implicit none
  type(zosah_report) :: report
  real(dp) :: x(2)
  character(200) :: message
  integer :: stat

  if (command_argument_count() > 0) call zosah_minimize(bowl, x(:0), report)
  call strided_arrays_and_workers()
  call options_of_every_type()
  call failures_and_errors()
  call a_large_stack()
  call ask_and_tell()
  call ask_and_tell()

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print *, what, ': ', trim(message)
    error stop
  end subroutine

  subroutine strided_arrays_and_workers()
    real(dp) :: table(3, 3)
    table = 0
    table(2, :) = 2
    calls = 0
    call zosah_minimize(bowl, table(1, ::2), report, upper=table(2, ::2), workers=3)
    call expect(report%success .and. report%stop == 'converged' .and. report%width == 3, 'stop')
    call expect(table(1, 1) == 2 .and. table(1, 2) == 0 .and. abs(table(1, 3) + 1) < 1d-3, 'x')
    call expect(report%evaluations == sum(calls), 'the count')
  end subroutine

  subroutine options_of_every_type()
    real(dp) :: three(3)
    x = 0
    call zosah_minimize(bowl, x, report, options=[zosah_option('method', 'classic   '), &
      zosah_option('classic.step_size', 0.5), zosah_option('max_steps', 2), &
      zosah_option('keep_history', .true.)])
    call expect(report%stop == 'budget' .and. report%f > 1.5 .and. report%f < 3.6, 'classic')
    call expect(all(shape(report%history_x) == [2_int64, report%evaluations]), 'the history')
    call expect(report%history_f(3) == bowl_at(report%history_x(:, 3)), 'its values')

    call zosah_minimize(bowl, x, report, options=[zosah_option('target', 1d0), &
      zosah_option('known_x', reshape([5d0, 5d0, 3d0, -1d0], [2, 2])), &
      zosah_option('known_f', [41d0, 1d0])])
    call expect(report%evaluations == 0 .and. all(x == [3, -1]), 'known points')

    x = 0
    call zosah_minimize(bowl, x, report, observer=above_ten)
    call expect(report%stop == 'interrupted' .and. report%f < 10, 'the observer')

    three = 0
    call zosah_minimize(bowl, three, report)
    call expect(size(report%idle_variables) == 1 .and. all(report%idle_variables == 3), 'idle')
  end subroutine

  subroutine failures_and_errors()
    character(80) :: journal = 'run.journal'
    x = 0
    call zosah_minimize(bowl, x, report, lower=[0d0, 1d0], stat=stat, errmsg=message)
    call expect(stat == zosah_error_input .and. index(message, 'x(2)') > 0, 'a wrong start')
    call zosah_minimize(bowl, x, report, lower=[0d0], stat=stat, errmsg=message)
    call expect(stat == zosah_error_input .and. index(message, 'lower') > 0, 'a wrong size')
    call zosah_minimize(bowl, x, report, options=[zosah_option('sede', 1)], stat=stat, errmsg=message)
    call expect(stat == zosah_error_input .and. index(message, 'sede') > 0, 'a wrong name')

    calls = 0; fuse = 5; code = zosah_abort
    call zosah_minimize(bowl, x, report, journal=journal, stat=stat)
    call expect(stat == zosah_error_aborted .and. report%evaluations == 4, 'an abort')
    x = 0; fuse = 8; code = 1
    call zosah_minimize(bowl, x, report, journal='run.journal', stat=stat)
    call expect(stat == zosah_ok .and. report%resumed == 4 .and. report%failures == 1, 'a resume')
    fuse = 0
  end subroutine

  subroutine a_large_stack()
    x = 0
    call zosah_minimize(hungry, x, report, max_evaluations=1)
    call expect(report%f == 11, 'the stack')
  end subroutine

  ! The second call finds the journal free only if the first one's solvers were finalised.
  subroutine ask_and_tell()
    type(zosah_solver) :: solver, abandoned
    integer(int64), allocatable :: ids(:)
    real(dp), allocatable :: points(:, :)
    integer :: i

    call solver%tell(0_int64, 1d0, stat)
    call expect(stat == zosah_error_input, 'a solver that has not started')
    call abandoned%start([0d0, 0d0], journal='abandoned.journal')
    call solver%start([0d0, 0d0], width=4)
    do while (solver%ask(ids, points, most=3))
      call expect(size(ids) <= 3 .and. all(shape(points) == [2, size(ids)]), 'the batch')
      !$omp parallel do
      do i = 1, size(ids)
        if (ids(i) == 2) then
          call solver%tell_failure(ids(i), 'no mesh')
        else
          call solver%tell(ids(i), bowl_at(points(:, i)))
        end if
      end do
    end do
    call solver%tell(999999_int64, 1d0, stat, message)
    call expect(stat == zosah_error_input .and. index(message, '999999') > 0, 'an unknown id')
    call solver%finish(report)
    call expect(report%success .and. report%failures == 1 .and. report%f < 1 + 1d-6, 'the result')
  end subroutine
end program
