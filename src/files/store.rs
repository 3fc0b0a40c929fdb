//! Object storage, set up from the usual AWS variables.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::execution::object_store::{DefaultObjectStoreRegistry, ObjectStoreRegistry};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::{ClientOptions, ObjectStore};
use url::Url;

/// The stores that were registered, and each S3 bucket from when it is first named.
#[derive(Debug, Default)]
pub struct Stores(DefaultObjectStoreRegistry);

impl ObjectStoreRegistry for Stores {
    fn register_store(
        &self,
        url: &Url,
        store: Arc<dyn ObjectStore>,
    ) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_store(url, store)
    }

    fn deregister_store(&self, url: &Url) -> Result<Arc<dyn ObjectStore>> {
        self.0.deregister_store(url)
    }

    fn get_store(&self, url: &Url) -> Result<Arc<dyn ObjectStore>> {
        check_no_credentials(url.as_str())?;
        self.0.get_store(url).or_else(|_| {
            let store = match (url.scheme(), url.host_str()) {
                ("s3" | "s3a", Some(bucket)) => s3(bucket)?,
                (scheme, _) => {
                    return plan_err!(
                        "{scheme}:// is not supported; use a path or s3://bucket/key"
                    );
                }
            };
            self.0.register_store(url, store.clone());
            Ok(store)
        })
    }
}

/// A URL shows in messages and plans, so it may hold no secret.
pub fn check_no_credentials(url: &str) -> Result<()> {
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    // A secret key may itself hold a slash.
    let has_user = authority.contains('@') || (authority.contains(':') && rest.contains('@'));
    if has_user || rest.contains("X-Amz-") {
        return plan_err!(
            "a URL may not hold credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        );
    }
    Ok(())
}

fn s3(bucket: &str) -> Result<Arc<dyn ObjectStore>> {
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_http_connector(Discreet);
    let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
    if let Some(endpoint) = endpoints
        .iter()
        .find_map(|key| builder.get_config_value(key))
    {
        check_no_credentials(&endpoint)?;
        if !Url::parse(&endpoint).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return plan_err!(
                "AWS_ENDPOINT_URL must be a URL that starts with https:// or http://"
            );
        }
        builder = builder.with_allow_http(endpoint.starts_with("http://"));
    }
    Ok(Arc::new(builder.build()?))
}

/// Keeps only the code of an error from S3, whose full text repeats the key id and session token.
#[derive(Debug)]
struct Discreet;

#[derive(Debug)]
struct DiscreetClient(HttpClient);

impl HttpConnector for Discreet {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(DiscreetClient(client)))
    }
}

#[async_trait]
impl HttpService for DiscreetClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.0.execute(request).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let body = body.bytes().await?;
        let body = String::from_utf8_lossy(&body);
        let code = body
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once('<'));
        let code = code.map_or("", |(code, _)| code);
        Ok(HttpResponse::from_parts(head, code.to_owned().into()))
    }
}
