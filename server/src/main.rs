fn main() -> std::process::ExitCode {
    thresh::cli::main()
}
