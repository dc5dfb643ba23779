//! Rust types for a tool's parameters.

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use toolcrib_policy::{Param, ParamType, Params};

/// The structs and enums generated so far.
#[derive(Default)]
pub(crate) struct Types(TokenStream);

impl Types {
    /// Adds a struct. The types of its fields get names that start with `stem`.
    pub(crate) fn add_struct(&mut self, name: &Ident, stem: &str, params: &Params) {
        let fields = params.iter().map(|(key, param)| {
            let (field, doc) = (snake_ident(key), param.description.as_deref().unwrap_or(key));
            let inner = self.type_of(&format!("{stem}{}", key.to_upper_camel_case()), param);
            let kind = if param.required || param.default.is_some() { inner } else { quote!(Option<#inner>) };
            quote!(#[doc = #doc] #[serde(rename = #key)] pub(crate) #field: #kind)
        });
        let fields: Vec<_> = fields.collect();
        self.add(quote!(Clone, Debug), quote!(struct #name { #(#fields),* }));
    }

    pub(crate) fn finish(self) -> TokenStream {
        self.0
    }

    fn type_of(&mut self, stem: &str, param: &Param) -> TokenStream {
        let name = format_ident!("{stem}");
        if let Some(choices) = &param.choices {
            let variants = choices.iter().enumerate().map(|(index, choice)| {
                let variant = syn::parse_str::<Ident>(&choice.to_upper_camel_case());
                let variant = variant.unwrap_or_else(|_| format_ident!("Value{index}"));
                quote!(#[serde(rename = #choice)] #variant)
            });
            self.add(quote!(Clone, Copy, Debug, PartialEq, Eq), quote!(enum #name { #(#variants),* }));
            return quote!(#name);
        }
        if let Some(properties) = &param.properties {
            self.add_struct(&name, stem, properties);
            return quote!(#name);
        }
        let inner = match param.items.as_ref().or(param.values.as_ref()) {
            Some(inner) => self.type_of(&format!("{stem}Item"), inner),
            None => quote!(::toolcrib_sdk::Value),
        };
        match param.kind {
            ParamType::String => quote!(String),
            ParamType::Integer if param.minimum.as_ref().is_some_and(|minimum| minimum.is_u64()) => quote!(u64),
            ParamType::Integer => quote!(i64),
            ParamType::Number => quote!(f64),
            ParamType::Boolean => quote!(bool),
            ParamType::Array => quote!(Vec<#inner>),
            ParamType::Object => quote!(::std::collections::BTreeMap<String, #inner>),
            ParamType::Any => quote!(::toolcrib_sdk::Value),
        }
    }

    fn add(&mut self, derives: TokenStream, item: TokenStream) {
        self.0.extend(quote! {
            #[derive(#derives, ::toolcrib_sdk::__private::serde::Deserialize)]
            #[serde(crate = "::toolcrib_sdk::__private::serde")]
            pub(crate) #item
        });
    }
}

/// The name in snake case, with an underscore added where Rust would not take it, as in `type_`.
pub(crate) fn snake_ident(name: &str) -> Ident {
    let name = name.to_snake_case();
    syn::parse_str(&name).or_else(|_| syn::parse_str(&format!("{name}_"))).unwrap_or_else(|_| format_ident!("_{name}_"))
}
