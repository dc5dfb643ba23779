//! A command that never heard of Toolcrib, and uses the standard library as it is told to.
//!
//! Each argument is a step, such as `write a.txt text`. It prints a line for each, and checks nothing itself.

#![allow(clippy::disallowed_methods, reason = "a guest's own files")]

#[cfg(target_family = "wasm")]
mod fetch;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut open = Vec::new();
    for step in std::env::args().skip(1) {
        match perform(&step.split(' ').collect::<Vec<_>>(), &mut open) {
            Ok(line) => println!("{line}"),
            Err(error) => {
                eprintln!("{step}: {error}");
                return ExitCode::FAILURE;
            }
        }
    }
    // Left for the host to close.
    std::mem::forget(open);
    ExitCode::SUCCESS
}

fn perform(words: &[&str], open: &mut Vec<File>) -> io::Result<String> {
    let number = |text: &str| text.parse::<u64>().map_err(io::Error::other);
    match *words {
        ["read", path] => return fs::read_to_string(path),
        ["size", path] => return Ok(fs::metadata(path)?.len().to_string()),
        ["real", path] => return Ok(fs::canonicalize(path)?.display().to_string()),
        ["readlink", path] => return Ok(fs::read_link(path)?.display().to_string()),
        ["list", path] => {
            let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            return Ok(Vec::from_iter(names.collect::<io::Result<BTreeSet<_>>>()?).join(" "));
        }
        ["stdin"] => return io::read_to_string(io::stdin()),
        ["env"] => return Ok(format!("{:?}", std::env::vars().collect::<Vec<_>>())),
        ["write", path, text] => fs::write(path, text)?,
        ["append", path, text] => File::options().append(true).create(true).open(path)?.write_all(text.as_bytes())?,
        ["create", path] => drop(File::create_new(path)?),
        ["resize", path, size] => File::options().write(true).open(path)?.set_len(number(size)?)?,
        ["patch", path, offset, text] => {
            let (mut file, mut whole) = (File::options().read(true).write(true).open(path)?, String::new());
            file.seek(SeekFrom::Start(number(offset)?))?;
            file.write_all(text.as_bytes())?;
            file.rewind()?;
            return file.read_to_string(&mut whole).map(|_| whole);
        }
        ["hold", path, text] => {
            open.push_mut(File::options().append(true).create(true).open(path)?).write_all(text.as_bytes())?
        }
        ["more", text] => open.iter().try_for_each(|mut file| file.write_all(text.as_bytes()))?,
        ["sync"] => open.iter().try_for_each(File::sync_all)?,
        ["close"] => open.clear(),
        ["copy", source, target] => drop(fs::copy(source, target)?),
        ["rename", source, target] => fs::rename(source, target)?,
        ["link", source, target] => fs::hard_link(source, target)?,
        #[expect(deprecated, reason = "it is the only one that WASI has on stable")]
        ["symlink", source, target] => fs::soft_link(source, target)?,
        ["remove", path] => fs::remove_file(path)?,
        ["mkdir", path] => fs::create_dir_all(path)?,
        ["rmdir", path] => fs::remove_dir(path)?,
        ["rmtree", path] => fs::remove_dir_all(path)?,
        ["await", path] => {
            while fs::metadata(path).is_err() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        }
        ["exit"] => std::process::exit(1),
        ["panic"] => panic!("on purpose"),
        ["spin"] => loop {
            std::hint::black_box(fs::metadata(".").is_ok());
        },
        ["allocate"] => loop {
            std::mem::forget(std::hint::black_box(vec![1u8; 1 << 20]));
        },
        ["recurse"] => return perform(std::hint::black_box(words), open).map(|line| line + "."),
        ["flood-stdout"] => loop {
            io::stdout().write_all(&[b'x'; 1 << 16])?;
        },
        ["flood-files", path] => loop {
            open.push(File::open(path)?);
        },
        ["flood-buffers"] => loop {
            let name = open.len().to_string();
            open.push_mut(File::create(name)?).set_len(30 << 20).inspect_err(|_| std::process::abort())?;
        },
        // Does something many times over, and returns each different thing that came of it.
        ["repeat", count, ref step @ ..] => {
            let outcome = |_| perform(step, open).unwrap_or_else(|error| format!("{:?}", error.kind()));
            return Ok(Vec::from_iter((0..number(count)?).map(outcome).collect::<BTreeSet<_>>()).join(" "));
        }
        #[cfg(target_family = "wasm")]
        ["fetch", method, url, ref body @ ..] => {
            return fetch::fetch(method, url, &body.join(" ")).map_err(io::Error::other);
        }
        _ => return Err(io::Error::other("no such step")),
    }
    Ok("ok".to_owned())
}
