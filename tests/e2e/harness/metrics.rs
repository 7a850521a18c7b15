//! Reads `/metrics`.

pub struct Metrics(pub String);

impl Metrics {
    /// The pages at all of these ports, as one.
    pub async fn of(ports: impl IntoIterator<Item = u16>) -> Self {
        let (client, mut pages) =
            (reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap(), String::new());
        for port in ports {
            let response = client.get(format!("http://127.0.0.1:{port}/metrics")).send().await.unwrap();
            pages += &response.error_for_status().unwrap().text().await.unwrap();
        }
        Self(pages)
    }

    /// The values of the series that have this name, and `labels` among their labels.
    pub fn values(&self, name: &str, labels: &str) -> impl Iterator<Item = f64> {
        let series = self.0.lines().filter_map(move |line| line.strip_prefix(name)?.rsplit_once(' '));
        series
            .filter(move |(has, _)| (has.is_empty() || has.starts_with('{')) && has.contains(labels))
            .map(|(_, value)| value.parse().unwrap())
    }

    pub fn sum(&self, name: &str, labels: &str) -> f64 {
        self.values(name, labels).sum()
    }

    pub fn max(&self, name: &str, labels: &str) -> Option<f64> {
        self.values(name, labels).reduce(f64::max)
    }
}
