dnl Cargo builds the extension. This finds it, and Makefile.frag calls it.

PHP_ARG_ENABLE([larder],
  [whether to enable Larder],
  [AS_HELP_STRING([--enable-larder], [Enable Larder, the shared-memory cache])],
  [yes])

if test "$PHP_LARDER" != "no"; then
  AC_ARG_VAR([CARGO], [Rust's build tool])
  AC_PATH_PROG([CARGO], [cargo], [cargo], [$PATH:$HOME/.cargo/bin])
  if ! "$CARGO" --version >/dev/null 2>&1; then
    AC_MSG_ERROR([Larder is compiled with Rust, and $CARGO cannot be run. Install Rust (https://rustup.rs), then try again.])
  fi

  LARDER_PHP_CONFIG=`command -v "$PHP_CONFIG"`
  AS_CASE([$host_os],
    [darwin*], [LARDER_LIBRARY=liblarder_php.dylib],
    [LARDER_LIBRARY=liblarder_php.so])

  PHP_SUBST([CARGO])
  PHP_SUBST([LARDER_LIBRARY])
  PHP_SUBST([LARDER_PHP_CONFIG])
  PHP_ADD_MAKEFILE_FRAGMENT([$abs_srcdir/Makefile.frag], [$abs_srcdir], [$abs_builddir])
fi
