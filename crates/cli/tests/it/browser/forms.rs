//! `fill`, and the ways of `type`.

use super::{Visit, home};

#[test]
fn a_whole_form_is_filled_and_enter_still_sends_it() {
    let form = "<form action=/sent><label>Name <input name=name></label><label>Land <select name=land><option>Peru<option value=NO>Norway</select></label>\
         <label><input type=checkbox name=milk> Milk</label><label><input type=checkbox name=sugar checked> Sugar</label>\
         <fieldset><legend>Size</legend><label><input type=radio name=size value=s> Small</label><label><input type=radio name=size value=l> Large</label></fieldset>\
         <label>Heat <input type=range name=heat></label><label>Day <input type=date name=day></label>\
         <input type=hidden id=tea name=tea><div role=combobox aria-label=Tea tabindex=0 id=box onclick='list.hidden = false'>Choose</div>\
         <div id=list hidden onclick='box.textContent = tea.value = event.target.textContent; hidden = true'><div role=option>Green</div><div role=option>Black</div></div>\
         <p>Black</p><button>Send</button></form>";
    let visit = Visit::with(home(), &[("/", form), ("/sent", "")]);
    let fields = [
        ["label=Land", "Norway"],
        ["label=Milk", "true"],
        ["label=Sugar", "false"],
        ["label=Size", "Large"],
        ["label=Heat", "80"],
        ["label=Day", "2031-03-14"],
        ["label=Tea", "Black"],
        ["label=Name", "Ann"],
    ];
    let fill = [&["fill"], fields.as_flattened()].concat();
    visit.says(&fill, "= \"Black\"");
    visit.says(&fill, "no text or control has changed");
    visit.says(
        &["press", "Enter"],
        "/sent?name=Ann&land=NO&milk=on&size=l&heat=80&day=2031-03-14&tea=Black",
    );
}

#[test]
fn a_failure_stops_the_form_and_says_what_was_set() {
    let visit = Visit::to(
        "<input id=city aria-label=City><select aria-label=Land onchange='city.value = ``'><option>Peru<option>Chad</select>\
         <input type=checkbox aria-label=Stuck onclick='return false'><input id=last aria-label=Last>\
         <input aria-label=Fussy onchange='value = `no`'>",
    );
    let commands: &[&[&str]] = &[
        &["fill", "label=City", "Lima", "label=Stuck", "true", "label=Last", "x"],
        &["fill", "label=Stuck", "yes"],
        &["fill", "label=Fussy", "yes"],
        &["fill", "label=City", "Lima", "label=Land", "Chad"],
        &["fill", "label=City"],
    ];
    insta::assert_snapshot!(visit.show(commands), @r#"
    $ hermes-tools browser fill label=City Lima label=Stuck true label=Last x
    exit 1
    --- stderr
    error: cannot fill label=Stuck: the page left it at "false"
    fields that were set: label=City
    $ hermes-tools browser fill label=Stuck yes
    exit 1
    --- stderr
    error: cannot fill label=Stuck: it takes only true or false
    fields that were set: none
    $ hermes-tools browser fill label=Fussy yes
    exit 1
    --- stderr
    error: cannot fill label=Fussy: the page left it at "no"
    fields that were set: none
    $ hermes-tools browser fill label=City Lima label=Land Chad
    exit 1
    --- stderr
    error: cannot fill label=City: the page changed it again later
    fields that were set: label=Land
      hint: fill it after the field that it depends on
    $ hermes-tools browser fill label=City
    exit 2
    --- stderr
    error: each target needs a value after it
    "#);
    assert_eq!(visit.eval("last.value.length"), "0");
}

#[test]
fn text_goes_to_the_caret_key_by_key_or_into_a_row_of_boxes() {
    let boxes = "<input maxlength=1 oninput='nextSibling?.focus()'>".repeat(4);
    let visit = Visit::to(&format!(
        "<form onsubmit='window.sent = q.value; return false'><input id=q aria-label=Query value=tea onkeydown='keys++'></form>\
         <div id=code>{boxes}</div><script>keys = 0</script>"
    ));
    visit.run(&["type", "label=Query", " pot", "--insert"]).ok();
    visit.run(&["press", "Home"]).ok();
    visit.run(&["type", "label=Query", "big ", "--insert", "--submit"]).ok();
    assert_eq!(visit.eval("keys = 0; sent"), "big tea pot");
    visit.run(&["type", "label=Query", &"a".repeat(120), "--keys"]).ok();
    assert_eq!(visit.eval("keys"), "120");
    visit.run(&["type", "css=#code :first-child", "4711"]).ok();
    assert_eq!(visit.eval("[...code.children].map(box => box.value).join('')"), "4711");
    visit.refuses(&["type", "label=Query", "key = [REDACTED]"], 2, "would overwrite");
}

#[test]
fn a_label_reaches_a_hidden_field_and_the_widget_that_stands_in_for_it() {
    let visit = Visit::to(
        "<label for=s>Tags</label><select id=s multiple hidden><option>red<option selected>green<option>blue</select>\
         <label for=d>Day</label><input id=d style=display:none><input id=shown><input aria-label=Other>",
    );
    visit.run(&["select", "label=Tags", "red", "blue"]).ok();
    visit.run(&["fill", "label=Day", "14/03"]).ok();
    assert_eq!(
        visit.eval("[...s.selectedOptions].map(o => o.value) + shown.value"),
        "red,blue14/03"
    );
}

#[test]
fn a_value_that_is_replaced_once_the_focus_has_stayed_away_is_a_failure() {
    let visit = Visit::to(
        "<label>Qty <input id=q></label><script>q.addEventListener('focusout', () =>\
         setTimeout(() => { if (document.activeElement !== q && q.value > 10) q.value = 10 }))</script>",
    );
    visit.refuses(&["fill", "label=Qty", "30"], 1, r#"the page left it at "10""#);
    visit.run(&["fill", "label=Qty", "7"]).ok();
    assert_eq!(visit.eval("document.activeElement.id + q.value"), "q7");
}

#[test]
fn a_drawn_list_that_takes_several_gains_options_and_loses_none() {
    for (summary, says_so) in [("chosen.join(', ')", true), ("chosen.length + ' chosen'", false)] {
        let visit = Visit::to(&format!(
            "<div id=box role=combobox tabindex=0 aria-label=Teas aria-controls=list></div>\
             <div id=list role=listbox aria-multiselectable={says_so} hidden></div><script>let chosen = ['Assam', 'Sencha'];\
             function draw() {{ box.textContent = {summary}; box.ariaExpanded = !list.hidden;\
             list.innerHTML = ['Assam', 'Oolong', 'Puerh', 'Sencha'].map(tea => `<div role=option aria-selected=${{chosen.includes(tea)}}>${{tea}}</div>`).join('') }}\
             box.onclick = () => {{ list.hidden = false; draw() }}; onkeydown = e => {{ list.hidden ||= e.key === 'Escape'; draw() }};\
             list.onclick = ({{target: {{textContent: tea}}}}) => {{ if (tea !== 'Puerh') chosen = chosen.includes(tea) ? chosen.filter(own => own !== tea) : [...chosen, tea]; draw() }};\
             draw()</script>"
        ));
        visit.run(&["fill", "label=Teas", "Oolong", "label=Teas", "Assam"]).ok();
        visit.refuses(&["fill", "label=Teas", "Puerh"], 1, "the page left it at");
        assert_eq!(visit.eval("chosen.join()"), "Assam,Sencha,Oolong");
    }
}

#[test]
fn a_choice_that_is_drawn_beside_its_input_is_read_and_not_called_emptied() {
    let visit = Visit::to(
        "<label for=a>Tea</label><select tabindex=-1 style='width:1px;border:0'><option>Unseen</select>\
         <div><span>Assam</span><span>Sencha</span><input id=a role=combobox><button>Clear</button></div>\
         <label for=b>Size</label><div><span class=placeholder>Pick one</span><input id=b role=combobox></div>",
    );
    assert!(!visit.page().contains("Unseen"));
    assert_eq!(visit.run(&["read", "label=Tea"]).ok(), "Assam, Sencha\n");
    assert_eq!(visit.run(&["read", "label=Size"]).ok().trim(), "");
    visit.refuses(&["fill", "label=Tea", ""], 1, "has no empty option");
    visit.run(&["fill", "label=Size", ""]).ok();
}

#[test]
fn a_search_that_finds_nothing_leaves_the_choice() {
    let visit = Visit::to(
        "<label for=a>Tea</label><input id=a role=combobox value=Assam><script>let chosen = a.value;\
         a.oninput = () => { if (!a.value) chosen = '' }; a.onblur = () => { a.value = chosen }</script>",
    );
    visit.refuses(&["fill", "label=Tea", "Coffee"], 1, "has no option");
    assert_eq!(visit.eval("chosen"), "Assam");
    visit.run(&["fill", "label=Tea", ""]).ok();
    assert_eq!(visit.eval("chosen.length"), "0");
}

#[test]
fn a_switch_goes_by_the_state_that_the_page_keeps_up_to_date() {
    let visit = Visit::to(
        "<label>Kept <input id=a type=checkbox role=switch aria-checked=false></label>\
         <label>Stale <input id=b type=checkbox role=switch aria-checked=false></label>\
         <script>a.onclick = e => { e.preventDefault(); a.ariaChecked = a.ariaChecked === 'false' }</script>",
    );
    for value in ["true", "true", "false"] {
        visit.run(&["fill", "label=Kept", value, "label=Stale", value]).ok();
        assert_eq!(visit.eval("a.ariaChecked + b.checked"), value.repeat(2));
    }
}
