use hermes_browser_cli_bridge::{Backends, Browser, Registry, Settings};
use hermes_tool_registry::{CallContext, ErrorKind};
use serde_json::json;

use crate::fake::Bench;

#[tokio::test]
async fn registering_starts_nothing_and_gives_both_toolsets() {
    let (bench, registry) = (Bench::new(|_| {}), Registry::new());
    bench.browser.register(&registry);
    let sizes =
        ["browser", "browser-extra"].map(|toolset| registry.resolve(&[toolset]).unwrap().len());
    assert_eq!(sizes, [10, 12]);
    assert!(bench.fake.invocations.lock().unwrap().is_empty());
    assert_eq!(bench.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_remote_caller_uploads_only_from_the_named_folders() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let mut settings = Settings::from_env(root);
    (settings.current_dir, settings.upload_dirs) = (root.into(), vec![root.join("shared")]);
    settings.backends = Backends::default();
    let browser = Browser::new(settings);
    std::fs::create_dir(root.join("shared")).unwrap();
    for file in ["shared/fine", "shared-not"] {
        std::fs::write(root.join(file), "text").unwrap();
    }
    std::os::unix::fs::symlink(root.join("shared-not"), root.join("shared/link")).unwrap();
    let (registry, context) = (Registry::new(), CallContext::new().with_remote_caller());
    browser.register(&registry);
    let call = |name, arguments: serde_json::Value| {
        registry.call(name, arguments.as_object().unwrap().clone(), &context)
    };

    let session = browser.session("default");
    session.evaluate("document.body.innerHTML = '<input id=f type=file>'").await.unwrap();
    call("browser_snapshot", json!({})).await.unwrap();
    for file in ["shared-not", "shared/../shared-not", "shared/link", "shared/missing"] {
        let refused =
            call("browser_upload", json!({"ref": "@e1", "files": [file]})).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Usage, "{file}");
    }
    call("browser_upload", json!({"ref": "@e1", "files": ["shared/fine"]})).await.unwrap();
    assert_eq!(session.evaluate("f.files[0].name").await.unwrap().value, Some(json!("fine")));
    assert!(session.close().await.unwrap());
}
