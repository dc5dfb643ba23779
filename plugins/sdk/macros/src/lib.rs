//! The macro that turns `pack.toml` into argument types and dispatch.

mod types;

use std::path::Path;

use heck::ToUpperCamelCase;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote};
use toolcrib_policy::{MANIFEST_SECTION, Manifest};

use crate::types::{Types, snake_ident};

/// Makes this crate a pack, with its tools implemented by the named type.
///
/// It reads the `pack.toml` beside `Cargo.toml`, and generates, for a tool `find_all`:
///
/// - `FindAllArgs`, with a field for each parameter. One that is neither required nor has a default
///   is an `Option`. An integer is `u64` if its `minimum` is 0 or more, and otherwise `i64`. An enum
///   or an object with properties gets a type named after the tool and the parameter, such as
///   `FindAllSort`, and an array's items one such as `FindAllEditsItem`.
/// - `fn find_all(args: FindAllArgs) -> Result<Output>` in the trait `Tools`.
///
/// For each `[needs.NAME]` there is a constant `NAME_NAMES`.
///
/// A mistake in the manifest is a compile error.
#[proc_macro]
pub fn pack(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let implementer = syn::parse_macro_input!(input as syn::Type);
    expand(&implementer).unwrap_or_else(|message| syn::Error::new(Span::call_site(), message).to_compile_error()).into()
}

#[expect(clippy::disallowed_methods, reason = "this runs in the compiler, on the author's own file")]
fn expand(implementer: &syn::Type) -> Result<TokenStream, String> {
    let folder = std::env::var("CARGO_MANIFEST_DIR").map_err(|_| "build a pack with cargo")?;
    let path = Path::new(&folder).join("pack.toml");
    let bytes = std::fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let manifest = Manifest::parse(&bytes).map_err(|error| format!("{}: {error}", path.display()))?;

    let mut types = Types::default();
    let (mut functions, mut arms) = (Vec::new(), Vec::new());
    for tool in &manifest.tools {
        let (name, description) = (tool.name.tool(), &tool.description);
        let (function, stem) = (snake_ident(name), name.to_upper_camel_case());
        let arguments = format_ident!("{stem}Args");
        types.add_struct(&arguments, &stem, &tool.params);
        functions.push(quote! {
            #[doc = #description]
            fn #function(args: #arguments) -> ::toolcrib_sdk::Result<::toolcrib_sdk::Output>;
        });
        arms.push(quote! {
            #name => <#implementer as Tools>::#function(::toolcrib_sdk::__private::arguments(arguments)?),
        });
    }

    let needs = manifest.needs.iter().map(|(key, program)| {
        let (constant, names) =
            (format_ident!("{}_NAMES", snake_ident(key).to_string().to_uppercase()), &program.names);
        quote!(pub(crate) const #constant: &[&str] = &[#(#names),*];)
    });

    let types = types.finish();
    let (path, length) = (path.to_string_lossy(), Literal::usize_unsuffixed(bytes.len()));
    Ok(quote! {
        #types
        #(#needs)*

        /// The tools that `pack.toml` lists.
        pub(crate) trait Tools {
            #(#functions)*
        }

        #[allow(unsafe_code, reason = "a component's exports and sections are unsafe attributes")]
        const _: () = {
            use ::toolcrib_sdk::__private::exports::toolcrib::pack::tool::Guest;

            // Including the file also rebuilds the crate when it changes.
            #[used]
            #[cfg_attr(target_family = "wasm", unsafe(link_section = #MANIFEST_SECTION))]
            static MANIFEST: [u8; #length] = *include_bytes!(#path);

            struct Exported;

            impl Guest for Exported {
                fn call(name: String, arguments: String) -> ::toolcrib_sdk::Result<::toolcrib_sdk::Output> {
                    match name.as_str() {
                        #(#arms)*
                        _ => Err(::toolcrib_sdk::Error::not_found(format!("This pack has no tool `{name}`."))),
                    }
                }
            }

            #[cfg(target_family = "wasm")]
            ::toolcrib_sdk::__private::export!(Exported);

            // A native build, as for unit tests, exports nothing, and would call the tools unused.
            #[cfg(not(target_family = "wasm"))]
            #[used]
            static CALL: fn(String, String) -> ::toolcrib_sdk::Result<::toolcrib_sdk::Output> = Exported::call;
        };
    })
}
