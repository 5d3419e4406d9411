//! Values as plain trees, to encode and to compare results with.

use larder::value::{Key, Language, Reader, ShapeTable, StandIn, StringKind, Token, Writer};

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    Null,
    Bool(bool),
    Integer(i64),
    /// By its bits, so that `-0.0` and NaN have to come back too.
    Float(u64),
    String(StringKind, Vec<u8>),
    List(Vec<Tree>),
    /// With a class, it is a PHP object.
    Map(Option<String>, Vec<(Tree, Tree)>),
    Decimal(String),
    /// Seconds since the Unix epoch.
    Time(i64),
    /// A case that is backed by its name.
    Enum(String),
}

impl Tree {
    pub fn text(text: &str) -> Self {
        Self::String(StringKind::Utf8, text.into())
    }

    pub fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    fn key(&self) -> Key<'_> {
        match self {
            Self::String(kind, bytes) => Key::String(*kind, bytes),
            Self::Integer(n) => Key::Integer(*n),
            _ => panic!("{self:?} is no key"),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        self.write(&mut writer);
        writer.finish().unwrap().to_vec()
    }

    fn write(&self, writer: &mut Writer) {
        match self {
            Self::Null => writer.null(),
            Self::Bool(value) => writer.bool(*value),
            Self::Float(bits) => writer.float(f64::from_bits(*bits)),
            Self::Integer(_) | Self::String(..) => writer.key(self.key()),
            Self::List(items) => {
                writer.list(items.len()).unwrap();
                items.iter().for_each(|item| item.write(writer));
            }
            // Some maps have their keys among their values, as those from JSON may.
            Self::Map(None, pairs) if pairs.len() % 3 == 0 => {
                writer.map(pairs.len()).unwrap();
                pairs
                    .iter()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|item| item.write(writer));
            }
            Self::Map(class, pairs) => {
                let keys = pairs.iter().map(|(key, _)| key.key());
                match class {
                    Some(class) => writer.object(class.as_bytes(), keys).unwrap(),
                    None => writer.shaped_map(keys).unwrap(),
                };
                pairs.iter().for_each(|(_, value)| value.write(writer));
            }
            Self::Decimal(digits) => {
                writer.stand_in(StandIn::Decimal(digits.as_bytes()));
                writer.foreign(Language::Php, format!("D{digits}").as_bytes());
            }
            &Self::Time(seconds) => {
                writer.stand_in(StandIn::Instant { seconds, nanoseconds: 0 });
                writer.foreign(Language::Php, format!("T{seconds}").as_bytes());
            }
            Self::Enum(case) => {
                writer.stand_in(StandIn::String(case.as_bytes()));
                writer.enum_case(b"Suit", case.as_bytes());
            }
        }
    }

    pub fn decode(encoded: &[u8]) -> Self {
        let mut shapes = ShapeTable::new();
        let mut reader = Reader::new(encoded, &mut shapes);
        let tree = Self::read(&mut reader);
        reader.finish().unwrap();
        tree
    }

    fn read(reader: &mut Reader) -> Self {
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        let (class, mut keys) = match reader.read().unwrap() {
            Token::Null => return Self::Null,
            Token::Bool(value) => return Self::Bool(value),
            Token::Integer(n) => return Self::Integer(n),
            Token::Float(value) => return Self::float(value),
            Token::String(kind, bytes) => return Self::String(kind, bytes.into()),
            Token::List(len) => return Self::List((0..len).map(|_| Self::read(reader)).collect()),
            Token::Foreign(_, [b'D', digits @ ..]) => return Self::Decimal(text(digits)),
            Token::Foreign(_, [b'T', seconds @ ..]) => {
                return Self::Time(text(seconds).parse().unwrap());
            }
            Token::EnumCase(_, case) => return Self::Enum(text(case)),
            Token::Map(keys) => (None, keys),
            Token::Object(object) => {
                object.open().map(|(class, keys)| (Some(text(class)), keys)).unwrap()
            }
            other => panic!("unexpected {other:?}"),
        };
        let mut pairs = Vec::new();
        while let Some(key) = keys.next(reader).unwrap() {
            let key = match key {
                Key::Integer(n) => Self::Integer(n),
                Key::String(kind, bytes) => Self::String(kind, bytes.into()),
            };
            pairs.push((key, Self::read(reader)));
        }
        Self::Map(class, pairs)
    }

    pub fn into_items(self) -> Vec<Self> {
        let Self::List(items) = self else { panic!("{self:?} is no list") };
        items
    }
}
