//! Signs through another program, such as the client of a KMS or an HSM.

use a2a_evidence_core::limits;
use a2a_evidence_core::publish::{PublicHalf, Signer, SignerError};
use std::io::{self, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;

pub struct SignerCommand {
    pub command: String,
    pub public: PublicHalf,
}

impl Signer for SignerCommand {
    fn public(&self) -> &PublicHalf {
        &self.public
    }

    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SignerError> {
        self.run(message).map_err(|why| SignerError::Failed(format!("the signer command failed: {why}")))
    }
}

impl SignerCommand {
    /// Its standard error is ours, so that it can ask for a PIN or say what went wrong.
    fn run(&self, message: &[u8]) -> io::Result<Vec<u8>> {
        // A file, since some signers ask for the size of their input.
        let mut input = tempfile::tempfile()?;
        input.write_all(message).and_then(|()| input.rewind())?;
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut child = Command::new(shell).args([flag, &self.command]).stdin(input).stdout(Stdio::piped()).spawn()?;

        let (stdout, (sender, written)) = (child.stdout.take().expect("it was piped"), mpsc::channel());
        std::thread::spawn(move || {
            let mut signature = Vec::new();
            sender.send(stdout.take(limits::SIGNER_OUTPUT_BYTES).read_to_end(&mut signature).map(|_| signature))
        });
        let signature = written.recv_timeout(limits::SIGNER_TIME).unwrap_or_else(|_| {
            Err(io::Error::other(format!("it gave no signature within {} seconds", limits::SIGNER_TIME.as_secs())))
        });
        let signature = signature.inspect_err(|_| _ = child.kill());
        match (child.wait()?, signature?) {
            (status, _) if !status.success() => Err(io::Error::other(status.to_string())),
            (_, signature) if signature.is_empty() => Err(io::Error::other("it wrote nothing to standard output")),
            (_, signature) => Ok(signature),
        }
    }
}
