//! The `sec` pack: look into files that may be hostile, without running them.

mod binary;
mod disasm;
mod entropy;
mod hash;
mod input;
mod ioc;
mod listing;
mod pcap;
mod strings;
mod yara;

use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn hash(args: HashArgs) -> Result<Output> {
        hash::run(args)
    }

    fn entropy(args: EntropyArgs) -> Result<Output> {
        entropy::run(args)
    }

    fn strings(args: StringsArgs) -> Result<Output> {
        strings::run(args)
    }

    fn ioc(args: IocArgs) -> Result<Output> {
        ioc::run(args)
    }

    fn binary(args: BinaryArgs) -> Result<Output> {
        binary::run(args)
    }

    fn disasm(args: DisasmArgs) -> Result<Output> {
        disasm::run(args)
    }

    fn yara(args: YaraArgs) -> Result<Output> {
        yara::run(args)
    }

    fn pcap(args: PcapArgs) -> Result<Output> {
        pcap::run(args)
    }
}
