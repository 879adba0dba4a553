use super::*;

const ANN: &str = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";

/// Reads a list in which `@` stands for an address.
fn parse(text: &str) -> Result<Vec<Row>> {
    read_from(text.replace('@', ANN).as_bytes(), Ladder::MAINNET)
}

fn payments(rows: &[Row]) -> Vec<(String, u64)> {
    rows.iter().map(|row| (row.payee.to_string(), row.units)).collect()
}

#[test]
fn each_form_of_a_list_gives_the_same_payments() {
    for text in [
        "@,1.5\nbob.eth,2",
        "1.5,@\n2,BOB.ETH\n",
        "address,amount\n@,1.5\nbob.eth,2\n",
        "\u{feff}AMOUNT (ETH), Wallet Address\r\n1.5, @\r\n2, bob.eth\r\n",
        "to,value\r@,1.5\rbob.eth,2\r",
        "@\t1.5 ETH\nbob.eth\t2eth",
        "@;1,5\nbob.eth;2",
        "1,50\u{a0}ETH;@\n2;bob.eth",
        "\"@\",\"1,5\"\n\"bob.eth\",\"2\"",
        "sep=;\naddress;amount\n@;1,5\nbob.eth;2",
        "\"sep=|\"\n@|1.5\nbob.eth|2",
        "\n\n@,1.5,,\n,,,\n  \nbob.eth,2,,\n,,,\n",
        "Payroll, March 2026;;\nYear;2026;\n;;\nName;Payee;ETH\nSmith, Ann;@;1,5\nWei;bob.eth;2",
        "J.Smith,@,1.5,2026-03-01\nBob,bob.eth,2,rent for March",
        "Recipient name,ETH address,Amount to pay,Payment date\nAnn,@,1.5,2026-03-01\nBob,bob.eth,2,2026-03-02",
        ",walletAddress,amountEth,amountUsd\n0,@,1.5,4500\n1,bob.eth,2,6000",
        "address,amount,invoice\n@,1.5,1041\nbob.eth,2,1042",
        "address,amount,memo\n@,1.5,\"two\nlines, \"\"quoted\"\"\"\nbob.eth,2",
        "token_type,token_address,receiver,amount\nnative,,@,1.5\nnative,,bob.eth,2",
        "address,amount,currency\n@,1.5,ETH\nbob.eth,2,eth",
        "@,1.50\nbob.eth,2.000",
        "@;1,5\nbob.eth;2,000",
    ] {
        let rows = parse(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(payments(&rows), [(ANN.into(), 150), ("bob.eth".into(), 200)], "{text:?}");
    }
}

#[test]
fn utf_16_is_read_and_a_memo_in_another_encoding_does_no_harm() {
    let utf_16: Vec<u8> = format!("\u{feff}{ANN}\t0.5\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = [ANN.as_bytes(), b";0,5;caf\xe9"].concat();
    for bytes in [utf_16, latin_1] {
        assert_eq!(payments(&read_from(bytes.as_slice(), Ladder::MAINNET).unwrap()), [(ANN.into(), 50)]);
    }
}

#[test]
fn rows_know_their_lines() {
    let rows = parse("sep=,\r\nto,amount,memo\r\n\r\n\r\n@,1,\"a\r\nb\"\r\n,,\r\n123.eth,1\r\n\r\neth:@,1").unwrap();
    assert_eq!(rows.iter().map(|row| row.line).collect::<Vec<_>>(), [5, 8, 10]);
}

#[test]
fn a_doubtful_list_is_refused_with_its_line_and_value() {
    for (text, cause) in [
        ("", "no payments"),
        ("address,amount\n", "no payments"),
        ("PK\u{3}\u{4}\0\0", "not text"),
        ("0x7099797,1\n@,2", "line 1: \"0x7099797\" is not a payee"),
        ("alice,1\n@,2", "line 1: \"alice\" is not a payee"),
        ("0x70997970C51812dc3A010C7d01b50e0d17dc79C9,1", "checksum"),
        ("0x7099797,1\naddress,amount\n@,2", "line 1: \"0x7099797 1\" may be a payment"),
        ("@,1,5", "line 1: the amount may be in column 2, like \"1\", or in column 3, like \"5\""),
        ("1,@,0.5\n2,bob.eth,0.5", "line 1: the amount may be in column 1"),
        ("@,bob.eth,1", "line 1: the payee may be in column 1"),
        ("address,amount\n@,1,5", "line 2: \"1,5\" may be one number"),
        ("address,amount,memo\n@,1,5 ETH", "line 2: \"1,5 ETH\" may be one number"),
        ("address,amount,invoice\n@,1,5,", "line 2: \"1,5\" may be one number"),
        ("address,amount,memo\n@,1,000.50", "line 2: \"1,000.50\" may be one number"),
        ("address,amount\n@,1,bob.eth,2", "line 2: \"bob.eth\" is in no column"),
        ("@,\"1,000\"", "line 1: \"1,000\" may be thousands or decimals; write 1000 or 1.00"),
        ("@,1.000", "line 1: \"1.000\" may be thousands"),
        ("@;0,5\n@;1.250", "line 2: \"1.250\" may be thousands or decimals; write 1250 or 1.25"),
        ("@;1.000,50", "line 1: \"1.000,50\" is ambiguous"),
        ("@,1\nTotal,1", "line 2: \"Total 1\" looks like a total"),
        ("@,1\n,1", "line 2: \"1\" has no payee"),
        ("@,1\nbob.eth,", "line 2: it has no amount"),
        ("@,1\nbob.eth;2\n@,1", "line 2: \"bob.eth;2\""),
        ("@,0.025", "line 1: Shapes cannot make 0.025 ETH"),
        ("@,-1", "line 1: \"-1\" is not an amount"),
        ("@,$5", "line 1: \"$5\" is not an amount"),
        ("@,100,USDC", "line 1: \"USDC\" may be the amount's unit"),
        ("address,amount,token\n@,100,PEPE", "line 2: its \"token\" is \"PEPE\""),
        ("address,amountWei\n@,1", "line 1: \"amountWei\" may not be amounts of ETH"),
        ("address,USD\n@,1", "line 1: \"USD\" may not be"),
        ("address,amount (₹)\n@,1", "line 1: \"amount (₹)\" may not be"),
        ("Amounts in USD\naddress,amount\n@,1", "line 1: \"Amounts in USD\" names another unit"),
        ("address,amount,net amount\n@,2.5,1", "line 1: both \"amount\" and \"net amount\""),
        ("address,ens,amount\n@,bob.eth,1", "line 1: both \"address\" and \"ens\""),
        ("address,count\n@,1", "line 1: \"address count\" is not a payment"),
        ("@,1,\"rent\nbob.eth,2,food\n", "line 1: a quote is left open"),
        ("@,1,\"\nbob.eth,2,food\n", "line 1: a quote is left open"),
        ("@ 1", "is not a payee and an amount"),
        ("@,1\n\u{1b}[2J,1", "line 2: \"\\u{1b}[2J\" is not a payee"),
    ] {
        let error = parse(text).expect_err(text).to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn the_first_ten_bad_rows_are_named_at_once() {
    let error = parse(&format!("@,1\n{}", "@,0\n".repeat(12))).unwrap_err().to_string();
    assert!(error.starts_with("12 rows need fixing\n  line 2: "), "{error}");
    assert!(error.contains("line 11: ") && !error.contains("line 12: "), "{error}");
    assert!(error.ends_with("and 2 more rows"), "{error}");
}

#[test]
fn a_list_has_limits() {
    assert_eq!(parse(&"@,1\n".repeat(10_000)).unwrap().len(), 10_000);
    assert!(parse(&"@,1\n".repeat(10_001)).unwrap_err().to_string().contains("at most 10,000 rows"));
    assert!(read_from(io::repeat(b'\n'), Ladder::MAINNET).unwrap_err().to_string().contains("at most 4 MiB"));
}
