! Prints the evaluations, f, x and the multipliers of a beam, and then of one from a catalogue.
program beams
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none

  call design()
  call design([zosah_catalogue(1, [30d0, 10d0, 12d0, 15d0, 20d0]), &
    zosah_option('integers', [.false., .true.])])

contains

  subroutine design(options)
    type(zosah_option), intent(in), optional :: options(:)
    real(dp) :: best(2)
    type(zosah_report) :: report
    best = 20
    call zosah_design(beam, best, report, [-huge(1d0), 1d0], [150d0, 4d0], lower=[5d0, 5d0], &
      upper=[100d0, 200d0], seed=11, workers=6, options=options)
    print '(i0,5es26.16e3)', report%evaluations, report%f, best, report%limits%multipliers
  end subroutine

  recursive subroutine beam(x, f, c, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f(:), c(:)
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    f = x(1)*x(2)
    c = [6d6/(x(1)*(x(2)*x(2))), x(2)/x(1)]
  end subroutine
end program
