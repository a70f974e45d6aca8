use proc_macro::TokenStream;

#[proc_macro]
pub fn twice(input: TokenStream) -> TokenStream {
    format!("({input}) + ({input})").parse().unwrap()
}
