! Designs from Fortran.
program designs
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  use zosah
  implicit none
  real(dp) :: best(2), value(1), limited(1)
  real(dp), allocatable :: points(:, :)
  integer(int64), allocatable :: ids(:)
  type(zosah_report) :: report, told
  type(zosah_solver) :: solver
  character(99) :: message
  integer :: i, status

  best = 2
  call zosah_design(bowl, best, report, upper_limits=[2d0])
  if (.not. report%feasible .or. any(abs(best - 1) > 1d-3)) error stop 'the result'
  if (abs(report%limits%multipliers(1) + 2) > 2d-2) error stop 'the multiplier'
  if (.not. report%limits%active(1) .or. report%limits%conflicting(1)) error stop 'the marks'

  call solver%start([2d0, 2d0], upper_limits=[2d0])
  do while (solver%ask(ids, points))
    do i = 1, size(ids)
      call bowl(points(:, i), value, limited, 1, status)
      call solver%tell_design(ids(i), value(1), limited)
    end do
  end do
  call solver%finish(told)
  if (any(told%x /= best)) error stop 'told'

  best = 0
  call zosah_design(bowl, best, report, m=2, options=[zosah_option('reduce', 'abs_sum')])
  if (allocated(report%limits) .or. size(report%terms) /= 2 .or. report%f > 1d-6) error stop 'terms'
  call solver%start([0d0, 0d0], options=[zosah_option('reduce', 'abs_sum')])
  do while (solver%ask(ids, points))
    do i = 1, size(ids)
      call solver%tell_design(ids(i), points(:, i) - 2)
    end do
  end do
  call solver%finish(told)
  if (any(told%x /= best)) error stop 'told terms'

  call zosah_design(bowl, best, report, [0d0, 3d0], [1d0, 2d0], stat=status, errmsg=message)
  if (status /= zosah_error_input .or. index(message, 'constraints[2]') == 0) error stop 'crossed'
  call zosah_design(bowl, best, report, options=[zosah_catalogue(0, [1d0])], stat=status)
  if (status /= zosah_error_input) error stop 'the catalogue of no variable'

contains

  recursive subroutine bowl(x, f, c, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f(:), c(:)
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    f = sum((x - 2)**2)
    if (size(f) == 2) f = x - 2
    c = sum(x)
  end subroutine
end program
