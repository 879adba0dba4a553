//! Commas in a list of amounts that may have been meant as a part of a number.

/// The words of a list that have a comma inside and start with an amount, in lower case.
fn words_with_commas(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['×', '*'], "x").replace(['+', ';'], " ");
    let mut words = Vec::new();
    let mut is_count = false;
    for word in text.split_whitespace() {
        let inner = word.trim_matches(',');
        if !is_count && inner.contains(',') {
            words.push(inner.into());
        }
        is_count = word.ends_with('x');
    }
    words
}

/// The digits and points that an item starts with.
fn number(item: &str) -> &str {
    &item[..item.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(item.len())]
}

/// The digits on either side of the comma between two items, if together they look like one number.
fn digits_around<'a>(left: &'a str, right: &'a str) -> Option<[&'a str; 2]> {
    let sides = [left, number(right)];
    sides.iter().all(|side| !side.is_empty() && side.bytes().all(|byte| byte.is_ascii_digit())).then_some(sides)
}

/// The two sides of a word such as `1,5`. With more commas than one, it is plainly a list.
fn decimal_sides(word: &str) -> Option<[&str; 2]> {
    let (left, right) = word.split_once(',').filter(|(_, right)| !right.contains(','))?;
    digits_around(left, right)
}

/// Whether a comma stands beside a zero, as in `0,5,0,1` or `1,000,000`. No list holds a zero.
fn has_comma_beside_zero(word: &str) -> bool {
    let items: Vec<&str> = word.split(',').collect();
    let mut sides = items.array_windows().filter_map(|[left, right]| digits_around(left, right)).flatten();
    sides.any(|side| side.bytes().all(|byte| byte == b'0'))
}

/// The two sides of each comma that could be a decimal comma.
pub(crate) fn decimal_commas(text: &str) -> Vec<[String; 2]> {
    words_with_commas(text).iter().filter_map(|word| Some(decimal_sides(word)?.map(String::from))).collect()
}

/// The word of the list that looks like one number, and that a comma cut this item out of.
pub(crate) fn number_around(text: &str, item: &str) -> Option<String> {
    words_with_commas(text)
        .into_iter()
        .filter(|word| decimal_sides(word).is_some() || has_comma_beside_zero(word))
        .find(|word| word.split(',').any(|part| number(part) == number(item)))
}
