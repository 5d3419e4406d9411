//! The PHP stubs, the RBS signatures and the list in the docs are what the command table gives.

use larder::structures::binding::{Method, Returned};
use larder::structures::{Parameter, commands};
use std::path::Path;

/// Compares what lies between the lines that hold `begin NAME` and `end NAME`.
fn assert_fresh(file: &str, name: &str, fresh: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    let mut text = std::fs::read_to_string(&path).unwrap();
    let begin = text.find(&format!("begin {name}")).unwrap();
    let end = text.find(&format!("end {name}")).unwrap();
    let part = begin + text[begin..].find('\n').unwrap() + 1..text[..end].rfind('\n').unwrap() + 1;
    if std::env::var_os("UPDATE_SIGNATURES").is_some() {
        text.replace_range(part, fresh);
        return std::fs::write(path, text).unwrap();
    }
    assert!(
        text[part] == *fresh,
        "{file} is out of date; run `UPDATE_SIGNATURES=1 cargo test signatures`"
    );
}

fn union(types: &[Returned], separator: &str, name: fn(Returned) -> String) -> String {
    let mut names: Vec<_> = types.iter().copied().map(name).collect();
    names.dedup();
    names.join(separator)
}

fn php_documented(returned: Returned) -> String {
    match returned {
        Returned::List(items) => format!("list<{}>", union(items, "|", php_documented)),
        Returned::Map(value) => format!("array<array-key, {}>", php_documented(*value)),
        Returned::Pair(first, second) => {
            format!("array{{{}, {}}}", php_documented(*first), php_documented(*second))
        }
        _ => php_declared(returned),
    }
}

fn php_declared(returned: Returned) -> String {
    match returned {
        Returned::Boolean => "bool",
        Returned::Integer => "int",
        Returned::Float => "float",
        Returned::Text => "string",
        Returned::List(_) | Returned::Map(_) | Returned::Pair(..) => "array",
        Returned::Any => "mixed",
        Returned::Nil => "null",
    }
    .into()
}

fn usage(method: &Method) -> String {
    let words = method.command.parameters().map(|parameter| match parameter {
        Parameter { name, is_variadic: true, .. } => format!(" [{name}...]"),
        Parameter { name, is_optional: true, .. } => format!(" [{name}]"),
        Parameter { name, .. } => format!(" {name}"),
    });
    method.command.name.to_uppercase() + &words.collect::<String>()
}

fn php_method(method: &Method, returns: &str, documented: &str) -> String {
    let kind =
        |at| if method.takes_list(at) { "string|int|float|array" } else { "string|int|float" };
    let required =
        method.required.iter().zip(0..).map(|(name, at)| format!("{} ${name}", kind(at)));
    let more = method.takes_more.then(|| format!("{} ...$more", kind(method.required.len())));
    let parameters: Vec<_> = required.chain(more).collect();
    let (name, parameters, usage) = (method.command.name, parameters.join(", "), usage(method));
    let comment = match returns == documented {
        true => format!("/** `{usage}` */"),
        false => format!("/**\n     * `{usage}`\n     *\n     * @return {documented}\n     */"),
    };
    format!(
        "    {comment}\n    public function {name}({parameters}): {returns}\n    {{\n    }}\n\n"
    )
}

#[test]
fn the_php_stubs_are_fresh() {
    let file = "php-ext/stubs/structures.stub.php";
    let direct = Method::all().map(|method| {
        let returns = |name| union(&method.returns, "|", name);
        php_method(&method, &returns(php_declared), &returns(php_documented))
    });
    assert_fresh(file, "Structures", &direct.collect::<String>());
    let queued = Method::all().map(|method| php_method(&method, "void", "void"));
    assert_fresh(file, "Transaction", &queued.collect::<String>());
}

fn rbs_type(returned: Returned) -> String {
    match returned {
        Returned::Boolean => "bool".into(),
        Returned::Integer => "Integer".into(),
        Returned::Float => "Float".into(),
        Returned::Text => "String".into(),
        Returned::List(items) => format!("Array[{}]", union(items, " | ", rbs_type)),
        Returned::Map(value) => format!("Hash[String, {}]", rbs_type(*value)),
        Returned::Pair(first, second) => format!("[{}, {}]", rbs_type(*first), rbs_type(*second)),
        Returned::Any => "untyped".into(),
        Returned::Nil => "nil".into(),
    }
}

fn rbs_method(method: &Method, returns: &str) -> String {
    let kind = |at| if method.takes_list(at) { "words" } else { "word" };
    let required = method.required.iter().zip(0..).map(|(name, at)| format!("{} {name}", kind(at)));
    let more = method.takes_more.then(|| format!("*{} more", kind(method.required.len())));
    let parameters: Vec<_> = required.chain(more).collect();
    let (name, parameters) = (method.command.name, parameters.join(", "));
    format!("    # {}\n    def {name}: ({parameters}) -> {returns}\n", usage(method))
}

#[test]
fn the_rbs_signatures_are_fresh() {
    let file = "ruby-gem/sig/larder/structures.rbs";
    let direct = Method::all().map(|method| {
        let returns = union(&method.returns, " | ", rbs_type);
        rbs_method(
            &method,
            &if method.returns.len() > 1 { format!("({returns})") } else { returns },
        )
    });
    assert_fresh(file, "Structures", &direct.collect::<String>());
    let queued = Method::all().map(|method| rbs_method(&method, "void"));
    assert_fresh(file, "Transaction", &queued.collect::<String>());
}

#[test]
fn the_documented_commands_are_fresh() {
    let mut groups = Vec::<(&str, Vec<String>)>::new();
    for command in commands() {
        let name = format!("`{}`", command.name.to_uppercase());
        match groups.iter_mut().find(|(group, _)| *group == command.group) {
            Some((_, names)) => names.push(name),
            None => groups.push((command.group, vec![name])),
        }
    }
    let rows = groups.into_iter().map(|(group, mut names)| {
        names.sort();
        format!("| {group} | {} |\n", names.join(" "))
    });
    let table = format!("\n| Group | Commands |\n|---|---|\n{}\n", rows.collect::<String>());
    assert_fresh("docs/structures.md", "commands", &table);
}
