use hermes_browser_cli_bridge::Registry;
use hermes_tool_registry::{CallContext, ErrorKind};
use serde_json::json;

use crate::fake::Bench;

#[tokio::test]
async fn registering_starts_nothing_and_gives_both_toolsets() {
    let (bench, registry) = (Bench::new(|_| {}), Registry::new());
    bench.browser.register(&registry);
    let sizes =
        ["browser", "browser-extra"].map(|toolset| registry.resolve(&[toolset]).unwrap().len());
    assert_eq!(sizes, [10, 8]);
    assert!(bench.fake.invocations.lock().unwrap().is_empty());
    assert_eq!(bench.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_remote_caller_uploads_only_from_the_named_folders() {
    let bench = Bench::new(|settings| {
        settings.current_dir = settings.state_dir.clone();
        settings.upload_dirs = vec![settings.state_dir.join("shared")];
    });
    let root = bench.folder.path();
    std::fs::create_dir(root.join("shared")).unwrap();
    for file in ["shared/fine", "shared-not"] {
        std::fs::write(root.join(file), "text").unwrap();
    }
    std::os::unix::fs::symlink(root.join("shared-not"), root.join("shared/link")).unwrap();
    let (registry, context) = (Registry::new(), CallContext::new().with_remote_caller());
    bench.browser.register(&registry);
    let call = |name, arguments: serde_json::Value| {
        registry.call(name, arguments.as_object().unwrap().clone(), &context)
    };

    call("browser_navigate", json!({"url": "public.test"})).await.unwrap();
    for file in ["shared-not", "shared/../shared-not", "shared/link", "shared/missing"] {
        let refused =
            call("browser_upload", json!({"ref": "@e1", "files": [file]})).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Usage, "{file}");
    }
    call("browser_upload", json!({"ref": "@e1", "files": ["shared/fine"]})).await.unwrap();
    assert_eq!(bench.fake.commands("upload").len(), 1);
    bench.close().await;
}
