//! A script's `page`, on Chromium.

use hermes_testkit::site;
use serde_json::json;

use super::home;

#[test]
fn each_method_of_page_does_what_its_name_says() {
    let site = site(&[(
        "/",
        "<form onsubmit='out.textContent = `sent ${q.value} ${size.value}`; return false'>\
         <label>Query <input id=q></label><label>Size <select id=size><option>S<option value=l>Large</select></label></form>\
         <button id=more onclick='this.disabled = true'>More</button><a href=# style='pointer-events: none'>Off</a><p id=out></p>",
    )]);
    let code = "
        const {status} = await page.goto(args.url);
        await page.fill('label=Query', `it's \"tea\"`);
        await page.selectOption('#size', {label: 'Large'});
        await page.press('#q', 'Enter');
        await page.waitFor({text: 'sent'});
        const had = [await page.has('text=More'), await page.has('text=Off'), await page.has('text=Nothing')];
        await page.click('role=button:More');
        return [
          status, await page.read('#out'), had, await page.has('text=More'),
          await page.evaluate(({id}) => document.getElementById(id).value, {id: 'size'}),
          (await page.snapshot()).includes('button \"More\"'), await page.find('nowhere'),
          (await page.screenshot()).endsWith('.png'),
          await page.waitFor('#never', {timeout: 300}).catch(error => error.code),
        ]";
    let home = home();
    let value = home
        .run(&["run", "--session", "own", "-e", code, &format!("url={}", site.url("/"))])
        .json();
    assert_eq!(
        value,
        json!([
            200,
            "sent it's \"tea\" l",
            [true, false, false],
            false,
            "l",
            true,
            "",
            true,
            "timeout"
        ])
    );
    assert_eq!(home.browser(&["read", "css=#size", "--session", "own"]).ok(), "Large\n");
}

#[test]
fn has_takes_playwrights_spellings_and_is_never_silently_false() {
    let (home, site) = (home(), site(&[("/", "<a href=/>Next page</a>")]));
    let code = r#"
        await page.goto(args.url, {waitUntil: 'networkidle'});
        const targets = ['text="Next page"', 'role=link[name="Next page"]', 'role=lnk:Next page', 'text=Next'];
        return Promise.all(targets.map(target => page.has(target).catch(error => error.code)))"#;
    let run = home.run(&["run", "-e", code, &format!("url={}", site.url("/"))]);
    assert_eq!(run.json(), json!([true, true, "failed", false]));
    assert!(run.stderr.contains(r#"text=Next is not the link "Next page""#), "{run}");
}

#[test]
fn the_blocklist_holds_in_a_script() {
    let (home, site) = (home(), site(&[("/", "Private")]));
    home.write(
        "config.yaml",
        "security: {website_blocklist: {enabled: true, domains: [localhost]}}",
    );
    let url = format!("url={}", site.url("/").replace("127.0.0.1", "localhost"));
    let run = home.run(&["run", "-e", "await page.goto(args.url)", &url]);
    assert!(run.code == 2 && run.stderr.contains("blocklist"), "{run}");
    assert!(site.requests().is_empty());
}
