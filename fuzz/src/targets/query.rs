//! Queries as JSON, and criteria as the command line takes them. Those that parse are run.

use crate::Target;
use crate::sample::{QUERIES, Site, ask, create_list};
use larder::lists::{Criterion, List, Query};

const CRITERIA: [&str; 6] = [
    "n >= 3",
    "text contains 'é 1'",
    "in.x = true",
    r#"n not_in [1, "2"]"#,
    "day lte_date 2024-01-15T10:00:00Z",
    "text ends_with 1",
];

pub struct Queries {
    list: List,
    _site: Site,
}

impl Queries {
    pub fn new() -> Self {
        let site = Site::new();
        Self { list: create_list(&site.open(), 70).unwrap(), _site: site }
    }
}

impl Target for Queries {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let with_format = r#"{"where":[["day","EQUALS_DATE","15/01/2024 3:04 pm","d/m/Y g:i a"]]}"#;
        super::texts(QUERIES.into_iter().chain(CRITERIA).chain([with_format]))
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let text = String::from_utf8_lossy(input);
        let criterion = || Criterion::parse(&text).map(|criterion| Query::new().filter(criterion));
        let query = Query::from_json(&text).or_else(|_| criterion());
        query.and_then(|query| ask(&self.list, &query)).is_ok()
    }
}
