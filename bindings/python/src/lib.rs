//! The native half of the Python package. `python/a2a_evidence` is its public face.

use a2a_evidence_embed::{self as embed, Error, Language, Role};
use pyo3::exceptions::{PyRuntimeError, PySystemExit, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long Ctrl-C may go unnoticed.
const SIGNAL_PAUSE: Duration = Duration::from_millis(50);

fn raised(error: Error) -> PyErr {
    match error {
        Error::Type(message) => PyTypeError::new_err(message),
        Error::Value(message) => PyValueError::new_err(message),
        Error::File(kind, message) => std::io::Error::new(kind, message).into(),
        Error::Internal(_) => PyRuntimeError::new_err(error.to_string()),
    }
}

#[pyclass(frozen)]
struct Inspector(embed::Inspector);

#[pyclass(frozen)]
struct Outcome(embed::Outcome);

#[pyclass(frozen)]
struct Running(embed::Running);

#[pyclass(frozen)]
struct Signer(embed::Signer);

#[pymethods]
impl Inspector {
    #[new]
    fn new(py: Python, options: &str) -> PyResult<Self> {
        py.detach(|| embed::Inspector::new(options, Language::Python)).map(Self).map_err(raised)
    }

    fn inspect(&self, py: Python, card: &[u8], url: Option<&str>, name: Option<&str>) -> PyResult<Outcome> {
        py.detach(|| self.0.inspect(card, url, name)).map(Outcome).map_err(raised)
    }

    fn scan(&self, py: Python, url: &str) -> PyResult<Outcome> {
        let (sender, mut receiver) = mpsc::channel();
        let running = self.0.scan(url, Role::Caller).map_err(raised)?.start(move |result| _ = sender.send(result));
        loop {
            let waiting = &mut receiver;
            match py.detach(move || waiting.recv_timeout(SIGNAL_PAUSE)) {
                Ok(result) => return result.map(Outcome).map_err(raised),
                Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| running.cancel())?,
                // Only a daemon thread can still be here after `shut_down`, and this ends it quietly.
                Err(RecvTimeoutError::Disconnected) => return Err(PySystemExit::new_err(())),
            }
        }
    }

    /// Calls `done` on another thread, with an outcome or an exception.
    fn start_scan(&self, url: &str, for_resolver: bool, done: Py<PyAny>) -> PyResult<Running> {
        let deliver = move |result: Result<embed::Outcome, Error>| {
            Python::try_attach(|py| {
                let called = match result {
                    Ok(outcome) => done.call1(py, (Outcome(outcome),)),
                    Err(error) => done.call1(py, (raised(error).into_value(py),)),
                };
                if let Err(error) = called {
                    error.write_unraisable(py, None);
                }
            });
        };
        let role = if for_resolver { Role::Resolver } else { Role::Caller };
        Ok(Running(self.0.scan(url, role).map_err(raised)?.start(deliver)))
    }
}

#[pymethods]
impl Outcome {
    #[new]
    fn new(json: &str, card_text: Option<String>) -> PyResult<Self> {
        embed::Outcome::restore(json, card_text).map(Self).map_err(raised)
    }

    fn decision(&self) -> Option<&str> {
        self.0.decision()
    }

    fn verdict(&self) -> Option<&str> {
        self.0.verdict()
    }

    fn summary(&self) -> String {
        self.0.summary()
    }

    fn card_text(&self) -> Option<&str> {
        self.0.card_text.as_deref()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }
}

#[pymethods]
impl Running {
    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pymethods]
impl Signer {
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        embed::Signer::new(options, Language::Python).map(Self).map_err(raised)
    }

    fn kid(&self) -> &str {
        &self.0.kid
    }

    fn jwks(&self) -> &str {
        &self.0.jwks
    }

    fn sign(&self, py: Python, card: &[u8]) -> PyResult<(String, Vec<String>)> {
        py.detach(|| self.0.sign(card)).map(|signed| (signed.text, signed.warnings)).map_err(raised)
    }
}

#[pyfunction]
fn generate_key(algorithm: &str) -> PyResult<String> {
    embed::generate_key(algorithm).map_err(raised)
}

#[pyfunction]
fn shut_down(py: Python) {
    py.detach(embed::shut_down);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Inspector, Outcome, Running, Signer, generate_key, shut_down};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
