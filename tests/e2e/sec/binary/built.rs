//! Programs for other systems, built with no SDK: clang compiles them, and the lld that comes with Rust links them.

use std::sync::LazyLock;

use super::run;
use crate::support::Project;

const LIBRARY: &str = "
int till_open(const char *name) { return *name; }
int till_count(int coins) { return coins * 3; }
int till_secret(void) { return 7; }
int till_float = 50;
";

const PROGRAM: &str = r#"
int till_count(int), till_secret(void), late(void);
#ifdef _WIN32
__declspec(dllimport)
#endif
int till_open(const char *);
__attribute__((noinline)) int twice(int coins) { return till_count(coins) * 2 + 1; }
int main(void) { return twice(till_open("front till")) + till_secret(); }
#ifdef _WIN32
int later(void) { return late(); }
void *__stdcall __delayLoadHelper2(void *library, void *slot) { return 0; }
#endif
"#;

const EXPORTS: &str = "LIBRARY till.dll
EXPORTS
till_open @1
till_count @2
till_secret @9 NONAME
till_float @4 DATA
till_nap = KERNEL32.Sleep
";

/// Functions of arithmetic, branches and loops, for thousands of varied instructions.
fn arithmetic() -> String {
    let mut random = fastrand::Rng::with_seed(9);
    let function = |index: usize| {
        let kind = ["int", "long", "unsigned", "short", "unsigned char", "float", "double"][index % 7];
        let signs: &[_] =
            if index % 7 < 5 { &["+", "-", "*", "/", "%", "^", "|", "&", ">>"] } else { &["+", "-", "*", "/"] };
        let [a, b, c, d] = [(); 4].map(|()| random.choice(signs).unwrap());
        let (number, test) = (random.u32(2..30), random.choice(["<", ">=", "==", "!="]).unwrap());
        format!(
            "{kind} f{index}({kind} *p, {kind} x, int n) {{ for (int i = 0; i < n; i++) \
             x = p[i] {test} x ? (x {a} p[i]) {b} {number} : (p[n - i] {c} x) {d} n; return x; }}\n"
        )
    };
    (0..70).map(function).collect()
}

fn build() -> Vec<(String, Vec<u8>)> {
    let project = Project::new(&[
        ("till.c", LIBRARY),
        ("shop.c", PROGRAM),
        ("sums.c", &arithmetic()),
        ("late.c", "int late(void) { return 1; }"),
        ("till.def", EXPORTS),
    ]);
    let tools = run(&project, "rustc --print target-libdir");
    let link = |line: String| run(&project, &format!("{}/../bin/rust-lld -flavor {line}", tools.trim()));
    let compile =
        |target: &str, more: &str| run(&project, &format!("clang -target {target} -O1 -c till.c shop.c {more}"));
    let mut files = Vec::new();
    let mut keep = |built: &str, name: String| files.push((name, project.bytes(built)));

    for (arch, cpu) in [("x86", "i686"), ("x86_64", "x86_64"), ("arm64", "aarch64"), ("ppc", "powerpc")] {
        let sums = matches!(arch, "x86" | "arm64");
        compile(&format!("{cpu}-linux-gnu"), if sums { "-fPIC sums.c" } else { "-fPIC" });
        link("gnu -shared till.o -soname libtill.so -z max-page-size=4096 --hash-style=sysv -o libtill.so".into());
        let flags = "-pie -e main -z now -rpath /opt/till --build-id --dynamic-linker /lib/ld.so --hash-style=gnu";
        link(format!("gnu shop.o libtill.so {flags} -z max-page-size=4096 -o shop"));
        keep("libtill.so", format!("{arch}.so"));
        keep("shop", format!("{arch}.elf"));
        keep("shop.o", format!("{arch}.o"));
        if sums {
            link("gnu -shared sums.o -o sums".into());
            keep("sums", format!("{arch}.sums"));
        }
    }
    for (arch, cpu) in [("x86", "i686"), ("x86_64", "x86_64"), ("arm64", "aarch64")] {
        compile(&format!("{cpu}-windows-msvc"), "late.c");
        link("link -dll -noentry till.o -def:till.def -out:till.dll".into());
        link("link -dll -noentry late.o -export:late -out:late.dll".into());
        let flags = "-entry:main -subsystem:console -timestamp:1700000000 -debug:full,symtab -pdbaltpath:C:\\shop.pdb";
        link(format!("link shop.o till.lib late.lib -delayload:late.dll {flags} -out:shop.exe"));
        keep("till.dll", format!("{arch}.dll"));
        keep("shop.exe", format!("{arch}.exe"));
    }
    for (arch, fixups) in [("x86_64", "-no_fixup_chains"), ("arm64", "-fixup_chains")] {
        compile(&format!("{arch}-apple-macos13"), "");
        let flags = format!("darwin -arch {arch} -platform_version macos 13.0 13.0 {fixups}");
        link(format!("{flags} -dylib till.o -install_name @rpath/libtill.dylib -o till.dylib"));
        link(format!("{flags} shop.o till.dylib -U dyld_stub_binder -rpath /opt/till -o shop"));
        keep("till.dylib", format!("{arch}.dylib"));
        keep("shop", format!("{arch}.macho"));
    }
    let slice = |name: &str| files.iter().find(|file| file.0 == name).unwrap().1.as_slice();
    let universal = universal([slice("x86_64.macho"), slice("arm64.macho")]);
    files.push(("universal".into(), universal));
    files
}

fn universal(slices: [&[u8]; 2]) -> Vec<u8> {
    let (mut header, mut file) = (vec![0xcafe_babe, 2], vec![0; 48]);
    for slice in slices {
        let word = |at: usize| u32::from_le_bytes(slice[at..at + 4].try_into().unwrap());
        file.resize(file.len().next_multiple_of(1 << 14), 0);
        header.extend([word(4), word(8), file.len() as u32, slice.len() as u32, 14]);
        file.extend(slice);
    }
    file.splice(..48, header.into_iter().flat_map(u32::to_be_bytes));
    file
}

/// Holds `ARCH.elf`, `.so`, `.o`, `.sums`, `.exe`, `.dll`, `.macho` and `.dylib`, and `universal`.
pub fn project() -> Project {
    static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(build);
    let project = Project::new(&[]);
    FILES.iter().for_each(|(name, bytes)| project.write(name, bytes));
    project
}
