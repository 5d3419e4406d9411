//! The `larder` command. Its code is a library, so that the fuzzers can call it.

fn main() -> std::process::ExitCode {
    larder_cli::main()
}
