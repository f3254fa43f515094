fn main() -> std::process::ExitCode {
    redlab::cli::main()
}
