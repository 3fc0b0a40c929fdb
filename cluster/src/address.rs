//! Where the processes of a cluster listen.

use std::fmt;
use std::net::Ipv4Addr;
use std::num::NonZeroU16;
use std::str::FromStr;

use datafusion::common::plan_datafusion_err;
use url::Url;

pub const SCHEDULER_PORT: u16 = 50050;
const PARTITIONS: usize = 16;

/// A scheduler, as `df://host:port?partitions=N`.
#[derive(Clone, Debug)]
pub struct Address {
    pub host: String,
    pub port: u16,
    pub partitions: usize,
}

impl Address {
    fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let partitions = match url.query() {
            None => PARTITIONS,
            Some(query) => {
                let count: NonZeroU16 = query.strip_prefix("partitions=")?.parse().ok()?;
                count.get().into()
            }
        };
        let is_plain = !url.authority().contains('@') && matches!(url.path(), "" | "/");
        (url.scheme() == "df" && is_plain).then_some(Self {
            host: url.host_str()?.into(),
            port: url.port().unwrap_or(SCHEDULER_PORT),
            partitions,
        })
    }
}

impl FromStr for Address {
    type Err = evalql::Error;

    fn from_str(text: &str) -> evalql::Result<Self> {
        let form = "df://host:port or df://host:port?partitions=N";
        Ok(Self::parse(text).ok_or(plan_datafusion_err!("a cluster's address is {form}"))?)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "df://{}:{}", self.host, self.port)
    }
}

/// A server's own place on the network.
#[derive(clap::Args)]
pub struct Interface {
    /// The address to listen on. Whoever can reach it can read and write files as this user
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST)]
    pub bind: Ipv4Addr,

    /// The name by which the other machines reach this one [default: the address of --bind]
    #[arg(long, value_name = "NAME", required_if_eq("bind", "0.0.0.0"))]
    host: Option<String>,
}

impl Interface {
    pub fn host(&self) -> String {
        self.host.clone().unwrap_or_else(|| self.bind.to_string())
    }
}
