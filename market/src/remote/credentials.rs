//! Answers a registry's challenge, with the user's token or with Docker's credentials.

use docker_credential::{CredentialRetrievalError as Missing, DockerCredential};
use serde::Deserialize;
use toolcrib_egress::{Credential, Request, Response};
use toolcrib_policy::{Error, SecretScheme, quote};
use url::Url;

use super::answers::headers;
use super::{Bound, Web};

enum Login {
    Nobody,
    /// `USER:PASSWORD`.
    Password(String),
    /// An OAuth refresh token.
    Refresh(String),
}

/// The credential to repeat a request with, if there is one to be had.
pub(super) async fn answer(
    web: &Web<'_>,
    response: &Response,
    host: &str,
    token: Option<&str>,
) -> Result<Option<Credential>, Error> {
    // Each by itself, so that a scheme with another syntax does not hide the rest.
    let offered: Vec<_> = headers(response, "www-authenticate").collect();
    let challenges: Vec<_> =
        offered.iter().flat_map(|one| http_auth::parse_challenges(one).unwrap_or_default()).collect();
    let login = match token {
        Some(token) if token.contains(':') => Login::Password(token.to_owned()),
        // Registries that take a token as the password take any user name with it.
        Some(token) => Login::Password(format!("token:{token}")),
        None => dockers(host).await?,
    };
    let Some(bearer) = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) else {
        return basic(&login);
    };
    let params: Vec<_> =
        bearer.params.iter().map(|(key, value)| (key.to_ascii_lowercase(), value.to_unescaped())).collect();
    let exchanged = exchange(web, &params, &login).await?;
    let bare = token.filter(|token| !token.contains(':'));
    exchanged.as_deref().or(bare).map(|token| Credential::new("token", &SecretScheme::Bearer, token)).transpose()
}

/// Trades a login, or none, for a short-lived token at the server that the challenge names.
async fn exchange(web: &Web<'_>, params: &[(String, String)], login: &Login) -> Result<Option<String>, Error> {
    #[derive(Deserialize)]
    struct Issued {
        token: Option<String>,
        access_token: Option<String>,
    }
    let Some(mut realm) = params.iter().find(|(key, _)| key == "realm").and_then(|(_, url)| Url::parse(url).ok())
    else {
        return Ok(None);
    };
    let asked = params.iter().filter(|(key, _)| key == "service" || key == "scope");
    let mut posted = None;
    if let Login::Refresh(token) = login {
        let mut request = Request::new("POST", realm.as_str())?;
        if !request.is_private() {
            return Ok(None);
        }
        let grant = [("grant_type", "refresh_token"), ("client_id", "toolcrib"), ("refresh_token", token)];
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(asked.clone())
            .extend_pairs(grant)
            .finish();
        request.header("content-type", "application/x-www-form-urlencoded")?;
        request.body.push(form.into_bytes());
        // A redirect would take the form with it. Not every server has OAuth, and all have the other way.
        posted =
            Some(web.send_patiently(&request, &[]).await?).filter(|response| !matches!(response.status(), 404 | 405));
    }
    let response = if let Some(response) = posted {
        response
    } else {
        let each = asked.flat_map(|(key, values)| values.split(' ').map(move |value| (key, value)));
        realm.query_pairs_mut().extend_pairs(each);
        web.send(Request::new("GET", realm.as_str())?, basic(login)?.as_ref()).await?
    };
    if matches!(response.status(), 400..=404) {
        return Ok(None);
    }
    let issued = serde_json::from_slice::<Issued>(&web.body(response, &Bound::small("the registry's token")).await?);
    Ok(issued.ok().and_then(|issued| issued.token.filter(|token| !token.is_empty()).or(issued.access_token)))
}

fn basic(login: &Login) -> Result<Option<Credential>, Error> {
    let Login::Password(pair) = login else { return Ok(None) };
    Credential::new("token", &SecretScheme::Basic, pair).map(Some)
}

/// What `docker login` stored for the host, in its config or with a helper program.
async fn dockers(host: &str) -> Result<Login, Error> {
    let server = if host == "docker.io" { "https://index.docker.io/v1/" } else { host }.to_owned();
    let found = tokio::task::spawn_blocking(move || docker_credential::get_credential(&server)).await;
    let unusable = |why: &str| {
        Error::failed(format!(
            "Docker's credentials for `{host}` cannot be read: {}. Give `--token` instead.",
            quote(why)
        ))
    };
    match found.map_err(|error| unusable(&error.to_string()))? {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(Login::Password(format!("{user}:{password}"))),
        Ok(DockerCredential::IdentityToken(token)) => Ok(Login::Refresh(token)),
        // A helper fails when it has nothing for the host, and the registry may be a public one.
        Err(Missing::ConfigNotFound | Missing::NoCredentialConfigured | Missing::HelperFailure { .. }) => {
            Ok(Login::Nobody)
        }
        Err(Missing::ConfigReadError | Missing::HelperCommunicationError) => Ok(Login::Nobody),
        Err(error) => Err(unusable(&error.to_string())),
    }
}
