//! Which function answers which address.

use axum::http::{Method, StatusCode};

use super::{Failure, Reply, Visit};

#[rustfmt::skip]
const ROUTES: &[&[Route]] = &[
    super::assets::ROUTES,
    super::browse::ROUTES,
    super::login::ROUTES,
    super::reports::ROUTES,
    super::overview::ROUTES,
    super::archive::ROUTES,
    super::log::ROUTES,
    super::sources::ROUTES,
    super::why::ROUTES,
];

pub struct Route {
    path: &'static str,
    is_post: bool,
    pub is_public: bool,
    pub page: fn(&Visit) -> Reply,
}

impl Route {
    /// A page that changes nothing.
    pub const fn get(path: &'static str, page: fn(&Visit) -> Reply) -> Self {
        Self { path, is_post: false, is_public: false, page }
    }

    /// It runs only for a form that has the visitor's token.
    pub const fn post(path: &'static str, page: fn(&Visit) -> Reply) -> Self {
        Self { is_post: true, ..Self::get(path, page) }
    }

    /// It needs no login.
    pub const fn public(self) -> Self {
        Self { is_public: true, ..self }
    }

    pub fn find(method: &Method, path: &str) -> Result<&'static Self, Failure> {
        let is_post = method == Method::POST;
        if !is_post && method != Method::GET && method != Method::HEAD {
            return Err(Failure::new(StatusCode::NOT_IMPLEMENTED, "The panel knows only GET and POST."));
        }
        let mut routes = ROUTES.iter().copied().flatten();
        let found =
            routes.find(|route| path.strip_prefix('/') == Some(route.path) && route.is_post == is_post);
        found.ok_or_else(|| Failure::not_found("There is no such page."))
    }
}
