//! The command.

fn main() -> std::process::ExitCode {
    midspan_cli::run_program().unwrap_or_else(midspan_cli::run_command)
}
