use super::*;

const ADDRESS: &str = "https://docs.test/guide/intro.html";

fn page(html: &str) -> Page {
    Page::from_html(html, ADDRESS)
}

fn view(section: Option<&str>, start_index: usize, most: usize) -> View<'_> {
    View { section, address: ADDRESS, start_index, most }
}

#[track_caller]
fn converts(cases: &[(&str, &str)]) {
    for (html, markdown) in cases {
        assert_eq!(page(html).markdown(), *markdown, "{html}");
    }
}

#[test]
fn running_text() {
    converts(&[
        ("<p>a\n  <b> b </b>c<i></i>&amp;<p>d<br>e", "a **b** c&\n\nd\ne"),
        ("2<sup>31</sup>, x<sub>i</sub>, 2<sup>n + 1</sup>, 1<sup>st</sup>", "2^31, x_i, 2^(n + 1), 1st"),
        ("<code>a`b</code> snake_case <kbd>*</kbd>", "`` a`b `` snake_case `*`"),
        ("<p># no heading<p>``` no fence", "\\# no heading\n\n\\``` no fence"),
        ("red\u{1b}[31m soft&shy;ly", "red[31m softly"),
        ("<math alttext='x^2'><mi>x</mi><mn>2</mn></math>", "$x^2$"),
        ("<title>Notes</title>text", "# Notes\n\ntext"),
        ("<b>one<p>two</b>three", "**one**\n\n**two**three"),
    ]);
}

#[test]
fn links_are_absolute() {
    converts(&[
        ("<a href='../a b)'>x</a>", "[x](https://docs.test/a%20b%29)"),
        ("<base href=/v2/><a href=a>x</a> <a href=a>x</a>", "[x](https://docs.test/v2/a) x"),
        ("<a href=#b>here</a> <a href='javascript:go()'>go</a><a href=/x></a>", "here go"),
        ("<a href=/post><h2>Post</h2><p>Teaser</p></a>", "## [Post](https://docs.test/post)\n\nTeaser"),
        (
            "<img src=a.png alt=Plan> <img src=b.png> <img src='data:,x' alt=Dot>",
            "![Plan](https://docs.test/guide/a.png) ![Dot]",
        ),
    ]);
}

#[test]
fn lists_and_quotes() {
    converts(&[
        ("a<ul><li><p>b<ul><li>c</ul><li><li>d</ul>e", "a\n\n- b\n  - c\n- d\n\ne"),
        ("<ol start=9><li>a<li><p>b<pre>x\n  y</pre></ol>", "9. a\n10. b\n\n    ```\n    x\n      y\n    ```"),
        ("<ul><li><input type=checkbox checked>a</ul>", "- [x] a"),
        ("a<blockquote><p>b<p>c</blockquote>d", "a\n\n> b\n>\n> c\n\nd"),
        ("<dl><dt>-a<dt>--all<dd><p>Every one<dt>-b<dd>Both</dl>", "- -a, --all: Every one\n- -b: Both"),
    ]);
}

#[test]
fn code_is_intact() {
    converts(&[
        (
            "<pre><code class=language-go>\ta &lt; <a href=/b>b</a>\n\n\n# c\n</code></pre>",
            "```go\n\ta < b\n\n\n# c\n```",
        ),
        ("<pre>```\nx</pre>", "````\n```\nx\n````"),
        ("<pre><div>a</div><div>b<br></div><button>Copy</button></pre>", "```\na\nb\n```"),
        ("<table><tr><td class=linenos><pre>1</pre><td><pre>x</pre></table>", "```\nx\n```"),
        ("<pre class='rust compile_fail'>x</pre>", "```rust compile_fail\nx\n```"),
    ]);
}

#[test]
fn tables_keep_their_columns() {
    converts(&[
        (
            "<table><tr><th>A<th>B<tr><td><code>a|b</code><td><p>c<p>d</table>",
            "| A | B |\n|---|---|\n| `a\\|b` | c<br>d |",
        ),
        (
            "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>a<td>b<td rowspan=2>c<tr><td>d</table>",
            "| A |  | B |\n|---|---|---|\n| a | b | c |\n| a | d | c |",
        ),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>a<td>b<tr><tr><td>c<td>d</table>",
            "| A | B |\n|---|---|\n| a | b |\n| c | d |",
        ),
        ("<table><thead><tr><th rowspan=2>A<th>B<tbody><tr><td>a<td>b</table>", "| A | B |\n|---|---|\n| a | b |"),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=0>a<td>b<tr><td>c</table>",
            "| A | B |\n|---|---|\n| a | b |\n| a | c |",
        ),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "|  |  |\n|---|---|\n| a | b |\n| c |  |"),
        ("<table><tr><td>a<td><h2>B</h2><tr><td>c</table>", "a\n\n## B\n\nc"),
    ]);
}

#[test]
fn only_the_content_is_kept() {
    converts(&[
        ("<div>Ad</div><main><nav>Up</nav>text<aside>note</aside></main><p>Legal", "text\n\nnote"),
        ("<header>Site</header><div class=sidebar>Menu</div><p>text<footer>Legal</footer>", "text"),
        ("<header><h1>Title</h1><nav>Up</nav></header>text", "# Title\n\ntext"),
        ("<p>Ad<article>the long text</article>", "the long text"),
        ("<article>one</article><article>two</article>", "one\n\ntwo"),
        ("a<p hidden>b<p style='DISPLAY: none'>c<p role=tabpanel hidden>d", "a\n\nd"),
        ("<main></main><p>text", "text"),
        ("<div id=app></div><noscript><p>text</noscript>", "text"),
    ]);
    assert!(page("<div id=app></div><script src=a.js></script>").is_shell() && !page("<p>Short").is_shell());
}

#[test]
fn code_keeps_its_exponents_and_its_lines() {
    converts(&[
        (
            "<code>2<sup>31</sup>-1</code><pre>x<sub>i</sub> = 2<sup>n-1</sup></pre>",
            "`2^31-1`\n\n```\nx_i = 2^(n-1)\n```",
        ),
        ("<pre><span class=line>a</span><span class=line>b</span>\n<span class=line>c</span>", "```\na\nb\nc\n```"),
        ("<code>cd a<br>make</code>", "```\ncd a\nmake\n```"),
        ("<b>a<strong>b</strong></b>", "**ab**"),
    ]);
}

#[test]
fn content_is_not_taken_for_a_control_or_an_ornament() {
    converts(&[
        (
            "Let <span style='display: none'><math alttext=x^2></math></span><img aria-hidden=true alt=x> be",
            "Let $x^2$ be",
        ),
        (
            "<table><tr><th class=sr-only>Plan<th aria-hidden=true><th>SSO<tr><td>Free<td><td><svg></svg><span class=sr-only>No",
            "| Plan |  | SSO |\n|---|---|---|\n| Free |  | No |",
        ),
        ("a<div class=rightside><p>b</div><span class=rightside>c</span><i class=sr-only>d</i>", "a\n\nb"),
        ("<div aria-hidden=true><main>text</main></div><div role=dialog>Cookies?</div>", "text"),
        ("<p>Click <button>Save</button>.<p><button>Copy</button>", "Click Save."),
        ("<h2><button>How?</button></h2><div role=region hidden>By card.</div>", "## How?\n\nBy card."),
    ]);
}

#[test]
fn what_the_head_says() {
    let refresh = |content| page(&format!("<meta http-equiv=Refresh content=\"{content}\">")).redirect;
    assert_eq!(refresh("0; URL='../new?a=b'").unwrap(), "https://docs.test/new?a=b");
    assert_eq!(["30;url=/later", "0", "0;url=file:///a"].map(refresh), [None, None, None]);
    let html = b"<!-- <meta charset=big5> --><meta http-equiv=content-type content='text/html; charset=GBK'>";
    assert_eq!(declared_charset(html).unwrap(), "gbk");
}

#[test]
fn a_section_is_found_by_name_id_or_part() {
    let page = page(
        "<h1>T</h1><section id=s><h2>Set up</h2>a<h3>Notes</h3><p>b<p id=p>c</section><h2>Use<a name=u></a></h2>d<h3>Notes</h3>e\
         <dl><dt class=sig id=m.run>run(a)<dt class=sig>run(a, b)<dd>f</dl>g",
    );
    let shown = |section| page.show(&view(Some(section), 0, 1000)).unwrap();
    for name in ["Set up", "set-up", "#s", "## Set up", "set"] {
        assert_eq!(shown(name), "## Set up\n\na\n\n### Notes\n\nb\n\nc", "{name}");
    }
    assert_eq!((shown("p"), shown("run()")), ("c".into(), "#### `run(a)`\n\n`run(a, b)`\n\nf".into()));
    assert!(shown("u").starts_with("## Use") && shown("Notes [2]").starts_with("### Notes\n\ne"));
    assert!(shown("note").ends_with("[Other sections that match: Notes [2]]"));
    let miss = page.show(&view(Some("zzz"), 0, 1000)).unwrap_err().to_string();
    assert!(miss.ends_with("Set up\n Notes\nUse\n Notes [2]\n  m.run"), "{miss}");
}

#[test]
fn markdown_has_sections_outside_its_code() {
    let page = Page::from_markdown("# A\n```sh\n# b\n```\n## C\nc\n## D\n".into());
    assert_eq!(page.show(&view(Some("c"), 0, 1000)).unwrap(), "## C\nc");
    assert!(page.show(&view(Some("b"), 0, 1000)).is_err());
}

#[test]
fn a_part_of_a_block_has_its_fence_or_its_head() {
    let code = page(&format!("<pre class=lang-c>{}</pre>", "é();\n".repeat(100)));
    assert!(code.show(&view(None, 105, 12)).unwrap().starts_with("```c\né();\né();\n```\n\n[Characters 105 to 115"));
    let table = page(&format!("<table><tr><th>A<th>B{}", "<tr><td>a<td>b".repeat(100)));
    assert!(table.show(&view(None, 100, 11)).unwrap().starts_with("| A | B |\n|---|---|\n| a | b |\n\n["));
    assert!(matches!(table.show(&view(None, usize::MAX, 11)), Err(Miss::Index(_))));
}

#[test]
fn deep_nesting_keeps_its_text() {
    for open in ["<div>", "<b>", "<ul><li>", "<table><td>", "<blockquote>", "<dl><dd>", "<form><div></form>", "<a><p>"]
    {
        let page = page(&format!("{}deep<script>code</script>", open.repeat(3000)));
        assert!(page.markdown().contains("deep") && !page.markdown().contains("code"), "{open}");
        assert!(page.markdown().len() < 2000, "{open}");
    }
    let closed = format!("{}deep{}<h2>After</h2>", "<div>".repeat(3000), "</div>".repeat(3000));
    assert_eq!(page(&closed).markdown(), "deep\n\n## After");
}

#[test]
fn a_page_is_cut_at_a_tag_with_thousands_of_attributes() {
    // The last two starts hide the tag from a reader that does not know a comment, or a tag's name, from a value.
    for start in ["<p ", "</p ", "<!-- <a b=' --><p ", "</p=' "] {
        for form in ["a# ", "a#/", "a#=\">\"", "a# = b\n", "a# a# "] {
            let attributes: String = (0..3000).map(|number| form.replace('#', &number.to_string())).collect();
            let page = page(&format!("before{start}{attributes}>after"));
            assert_eq!((page.markdown(), page.is_cut), ("before", true), "{start}{form}");
        }
    }
}

#[test]
fn long_values_comments_and_scripts_are_not_taken_for_attributes() {
    let (words, some) = ("é 1 ".repeat(3000), (0..900).map(|number| format!("a{number} ")).collect::<String>());
    for middle in [
        format!("<p title='{words}'>"),
        format!("<!--{words}--><p>"),
        format!("<script>a<b {words}</script><p>"),
        format!("<p {some}>"),
    ] {
        let page = page(&format!("\u{feff}before{middle}after"));
        assert_eq!((page.markdown(), page.is_cut), ("before\n\nafter", false), "{middle:.20}");
    }
}

#[test]
fn no_tag_soup_panics() {
    let pieces: Vec<_> = "<table>,<tr>,<td rowspan=3 colspan=2>,<th>,</table>,<pre id=x>,</pre>,<h2 id=h>,</h2>,<h3>,<b>,</b>,\
        <a href=/a>,</a>,<p>,</p>,<ul>,<li>,</ul>,<dl>,<dt id=t>,<dt class=sig>,<dd>,</dl>,<blockquote>,<template>,</template>,\
        <svg>,</svg>,<select>,<frameset>,<br>,<code>,<sup>,<form>,</form>,<!---->,é漢, ,\n,word,word"
        .split(',')
        .collect();
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..3000 {
        let html: String = (0..rng.usize(..40)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let page = page(&html);
        for section in [None, Some("x"), Some("h"), Some("t"), Some("word")] {
            let most = rng.usize(1..60);
            assert!(page.show(&view(section, rng.usize(..3), most)).map_or(true, |shown| shown.len() < 2000), "{html}");
        }
    }
}
