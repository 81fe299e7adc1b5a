//! The kernels that a GPU has compiled, and the text that its driver is given for more.

use std::collections::HashMap;

use ptx_header::{Module, Target};

use crate::driver::{Driver, Function, Identity};
use crate::kernel::Key;
use crate::{Activity, Error, KernelInfo};

/// Where a module's header ends.
const ENTRY: &str = ".visible .entry";

#[derive(Default)]
pub(crate) struct Compiled {
    /// Each function with its number of parameters, by the address of the code that writes it.
    by_key: HashMap<Key, (Function, usize)>,
    /// That code may have several addresses, so this has the last word.
    by_text: HashMap<String, Function>,
    entries: HashMap<Function, String>,
}

/// A kernel that has been written for a GPU.
struct Written {
    key: Key,
    module: Module,
    text: String,
}

impl Written {
    /// The module is at its tier, or at its lowest version if the driver is older than that.
    fn new(kernel: KernelInfo, gpu: &Identity) -> Result<Self, Error> {
        if gpu.sm < Target::OLDEST_SUPPORTED_SM {
            return Err(Error::OldGpu(gpu.sm));
        }
        let module = kernel.module(gpu.sm);
        let needs = module.lowest_version();
        let text = match gpu.cuda_version {
            Some(cuda_version) if !needs.is_read_by(cuda_version) => {
                let kernel = module.entry().to_owned();
                return Err(Error::OldDriver { kernel, needs, cuda_version });
            }
            Some(cuda_version) if !module.version().is_read_by(cuda_version) => {
                module.lowest_text()
            }
            _ => module.text(),
        };
        Ok(Self { key: kernel.key(), module, text })
    }

    /// The header, and the entry.
    fn parts(&self) -> (&str, &str) {
        self.text.split_at(self.text.find(ENTRY).expect("a module has an entry"))
    }
}

/// One module with all these entries, under the newest of their headers.
fn joined(kernels: &[Written]) -> String {
    let newest = kernels.iter().max_by_key(|kernel| kernel.module.lowest_version());
    let header = newest.map(|kernel| kernel.parts().0);
    header.into_iter().chain(kernels.iter().map(|kernel| kernel.parts().1)).collect()
}

impl Compiled {
    pub fn entry(&self, function: Function) -> &str {
        &self.entries[&function]
    }

    /// The function to launch with this many arguments, compiled now if need be.
    pub fn function(
        &mut self,
        driver: &dyn Driver,
        kernel: KernelInfo,
        arguments: usize,
        activity: &mut Activity,
    ) -> Result<Function, Error> {
        if let Some(missing) = self.missing(kernel, driver)? {
            self.compile(driver, vec![missing], activity)?;
        }
        let (function, parameters) = self.by_key[&kernel.key()];
        // The driver would read past the end of the arguments.
        if parameters != arguments {
            let log = "its body declares a parameter that its struct lacks".to_owned();
            return Err(Error::Load { kernel: self.entry(function).to_owned(), log });
        }
        Ok(function)
    }

    /// A kernel that cannot be compiled fails only when it is launched, under its own name.
    pub fn load_together(
        &mut self,
        driver: &dyn Driver,
        kernels: &[KernelInfo],
        activity: &mut Activity,
    ) -> Result<(), Error> {
        let mut wanted: Vec<Written> = Vec::new();
        for &kernel in kernels {
            if let Ok(Some(missing)) = self.missing(kernel, driver)
                && wanted.iter().all(|other| other.module.entry() != missing.module.entry())
            {
                wanted.push(missing);
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        match self.compile(driver, wanted, activity) {
            Err(Error::Load { .. }) => Ok(()),
            outcome => outcome,
        }
    }

    /// Compiles any module.
    pub fn load(
        &mut self,
        driver: &dyn Driver,
        entries: &[&str],
        text: &str,
        activity: &mut Activity,
    ) -> Result<Vec<Function>, Error> {
        let functions = driver.load(entries, text)?;
        let names = entries.iter().map(|&entry| entry.to_owned());
        self.entries.extend(functions.iter().copied().zip(names.clone()));
        activity.kernels.extend(names);
        activity.modules += 1;
        Ok(functions)
    }

    /// The kernel's text, unless it has been compiled.
    fn missing(
        &mut self,
        kernel: KernelInfo,
        driver: &dyn Driver,
    ) -> Result<Option<Written>, Error> {
        if self.by_key.contains_key(&kernel.key()) {
            return Ok(None);
        }
        let written = Written::new(kernel, driver.identity())?;
        let Some(&function) = self.by_text.get(&written.text) else { return Ok(Some(written)) };
        self.remember(written, function);
        Ok(None)
    }

    fn compile(
        &mut self,
        driver: &dyn Driver,
        kernels: Vec<Written>,
        activity: &mut Activity,
    ) -> Result<(), Error> {
        let entries: Vec<&str> = kernels.iter().map(|kernel| kernel.module.entry()).collect();
        let functions = self.load(driver, &entries, &joined(&kernels), activity)?;
        for (kernel, function) in kernels.into_iter().zip(functions) {
            self.remember(kernel, function);
        }
        Ok(())
    }

    fn remember(&mut self, kernel: Written, function: Function) {
        self.by_key.insert(kernel.key, (function, kernel.module.parameters().count()));
        self.by_text.insert(kernel.text, function);
    }
}
