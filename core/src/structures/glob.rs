//! Redis's patterns, over bytes: `*`, `?`, `[a-c]`, `[^a]` and `\`. No pattern is an error, and
//! matching takes at most the product of the two lengths.

pub fn matches(whole: &[u8], text: &[u8]) -> bool {
    if text.is_empty() {
        return whole.is_empty() || whole == b"*";
    }
    let (mut pattern, mut text, mut after_star) = (whole, text, None);
    loop {
        if let [b'*', rest @ ..] = pattern {
            (pattern, after_star) = (rest, Some((rest, text)));
            continue;
        }
        let Some((&byte, following)) = text.split_first() else { return pattern.is_empty() };
        match (match_one(pattern, byte), after_star) {
            (Some(rest), _) => (pattern, text) = (rest, following),
            (None, Some((rest, [_, later @ ..]))) => {
                (pattern, text, after_star) = (rest, later, Some((rest, later)));
            }
            (None, _) => return false,
        }
    }
}

/// What is left of the pattern, if its first element matches `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (is_match, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (is_in, rest) = match_class(class, byte);
            (!is_in, rest)
        }
        [b'[', class @ ..] => match_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    is_match.then_some(rest)
}

fn match_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut is_in = false;
    loop {
        let (from, to, rest) = match class {
            [] => return (is_in, class),
            [b']', rest @ ..] => return (is_in, rest),
            [b'\\', only, rest @ ..] => (only, only, rest),
            [from, b'-', to, rest @ ..] => (from.min(to), from.max(to), rest),
            [only, rest @ ..] => (only, only, rest),
        };
        is_in |= (*from..=*to).contains(&byte);
        class = rest;
    }
}
