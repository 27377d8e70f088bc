//! Other buttons, dragging, scrolling a part of the page, and the window.

use hermes_testkit::{HttpServer, html};

use super::{Visit, home};

#[test]
fn clicks_come_with_their_button_count_and_keys() {
    let visit = Visit::to(
        "<p>Row</p><script>heard = []; for (const type of ['click', 'dblclick', 'auxclick', 'contextmenu']) \
         addEventListener(type, e => heard.push(`${type} ${e.button} ${+e.shiftKey}${+e.ctrlKey}`))</script>",
    );
    for (flags, heard) in [
        (&["--double"][..], "click 0 00,click 0 00,dblclick 0 00"),
        (&["--button", "right"], "contextmenu 2 00,auxclick 2 00"),
        (&["--button", "middle"], "auxclick 1 00"),
        (&["--hold", "Control+Shift"], "click 0 11"),
        (&[], "click 0 00"),
    ] {
        visit.run(&[&["click", "text=Row"], flags].concat()).ok();
        assert_eq!(visit.eval("heard.splice(0).join()"), heard);
    }
    visit.refuses(&["click", "text=Row", "--hold", "a"], 2, "cannot be held");
}

#[test]
fn dragging_drops_draws_and_selects() {
    let visit = Visit::to(
        "<p id=t style='font:20px monospace;margin:0'>abcdefghij</p><canvas id=c width=200 height=100 onmousedown='line = [event.offsetX, event.offsetY]' \
         onmouseup='line.push(event.offsetX, event.offsetY)'></canvas><div draggable=true ondragstart='event.dataTransfer.setData(`text`, `milk`)'>Milk</div>\
         <div style='height:2000px'></div><div ondragover='return false' ondrop='textContent = `Holds ` + event.dataTransfer.getData(`text`)'>Basket</div>",
    );
    visit.run(&["drag", "css=#t:1,10", "css=#t:48,10"]).ok();
    assert_eq!(
        visit.eval("const text = String(getSelection()); getSelection().empty(); text"),
        "abcd"
    );
    visit.run(&["drag", "css=canvas:10,20", "css=canvas:150,80"]).ok();
    assert_eq!(visit.eval("line.join()"), "10,20,150,80");
    visit.refuses(&["drag", "text=Milk", "text=Bin"], 3, "text=Bin");
    visit.says(&["drag", "text=Milk", "text=Basket"], "Holds milk");
}

#[test]
fn a_pane_or_a_canvas_is_scrolled_and_not_the_page() {
    let visit = Visit::to(
        "<div id=pane style='width:200px;height:100px;overflow:auto'><div style='width:900px;height:900px'>Inside</div></div>\
         <canvas onwheel='window.turned = event.deltaY; return false'></canvas><div style='height:3000px'></div>",
    );
    visit.run(&["scroll", "right", "--in", "css=#pane", "--by", "120"]).ok();
    visit.run(&["scroll", "down", "--in", "text=Inside", "--by", "30"]).ok();
    visit.run(&["scroll", "down", "--in", "css=canvas"]).ok();
    assert_eq!(visit.eval("[pane.scrollLeft, pane.scrollTop, turned, scrollY]"), "[120,30,500,0]");
    visit.run(&["scroll", "left", "--in", "css=#pane"]).ok();
    visit.says(&["scroll", "left", "--in", "css=#pane"], "already at the left edge");
}

#[test]
fn history_tabs_and_the_window() {
    let site = HttpServer::start(|request| {
        html(&format!(
            "<title>{}</title><style>@media (width > 500px) {{ nav {{ display: none }} }}</style><nav>Menu</nav>\
             <form method=post action=/paid><button>Pay</button></form>",
            request.path
        ))
    });
    let visit = Visit { home: home(), site };
    let posts = || visit.site.requests().iter().filter(|seen| seen.method == "POST").count();
    visit.open("/one").ok();
    visit.open("/two").ok();
    visit.refuses(&["forward"], 1, "no later page");
    visit.run(&["back"]).ok();
    visit.says(&["forward"], "\"/two\"");
    visit.eval("window.old = 1");
    visit.run(&["reload"]).ok();
    assert_eq!(visit.eval("window.old"), "undefined");
    visit.run(&["click", "text=Pay"]).ok();
    visit.refuses(&["reload"], 1, "--force");
    assert_eq!(posts(), 1);
    visit.run(&["reload", "--force"]).ok();
    assert_eq!(posts(), 2);

    visit.says(&["resize", "400x300"], "Menu");
    visit.refuses(&["resize", "1x1"], 2, "100 to");
    let first = visit.active_tab();
    visit.says(&["tabs", "--new", &visit.site.url("/three")], "\"/three\"");
    assert_eq!(visit.eval("[innerWidth, innerHeight]"), "[400,300]");
    visit.says(&["tabs", "--close", &visit.active_tab()], &format!("* {first} "));
    assert!(visit.run(&["tabs", "--close", &first]).ok().contains("about:blank"));
    visit.open("/one").ok();
}

#[test]
fn a_click_waits_for_a_pane_that_corrects_its_position_after_scrolling() {
    let visit = Visit::to(
        "<div id=pane style='height:80px;overflow:auto'><div style='height:2000px'></div>\
         <button onclick='log.push(`click`)'>Last</button><div style='height:500px'></div></div><script>const log = [];\
         pane.addEventListener('scroll', () => setTimeout(() => { pane.scrollTop += 25; log.push('corrected') }, 70), {once: true})</script>",
    );
    visit.run(&["click", "text=Last"]).ok();
    assert_eq!(visit.eval("log.join()"), "corrected,click");
}
