use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};

use crate::provider::{CONSENT, login};
use crate::*;

#[tokio::test]
async fn a_code_is_redeemed_with_its_verifier_and_the_token_is_found_only_under_its_account() {
    let provider = Provider::start();
    let asked = login(&provider.oauth(), CONSENT).await.unwrap();
    let sent = &provider.token_requests()[0];
    let proof = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, sent["code_verifier"].as_bytes()));
    assert_eq!(
        [&asked["code_challenge"], &asked["scope"], &sent["code"]],
        [&proof, "read", "granted"]
    );
    assert_eq!([&asked["resource"], &sent["resource"]], [&provider.resource(); 2]);
    assert_eq!(token_of(&provider.oauth()).await, Some(issued("access", 1)));
    assert_eq!(token_of(&provider.oauth_with(|it| it.account = "other".into())).await, None);

    assert!(provider.oauth().logout().await.unwrap());
    assert_eq!(std::fs::read_dir(&provider.folder).unwrap().count(), 0);
}

#[tokio::test]
async fn an_answer_that_is_not_ours_or_says_no_is_never_redeemed() {
    let provider = Provider::start();
    for (query, cause) in [
        ("code=granted&state=other", "not the answer to this sign-in"),
        ("code=granted&state=STATE&iss=https://other.example", "came from 'https://other.example'"),
        ("error=access_denied&error_description=no&state=STATE", "said no: access_denied (no)"),
        ("state=STATE", "holds no code"),
    ] {
        assert_refused(login(&provider.oauth(), query).await, cause);
    }
    assert_eq!(provider.token_requests(), []);
}

#[tokio::test]
async fn one_bad_member_or_item_of_the_metadata_costs_nothing_else() {
    let provider = Provider::with_metadata(json!({
        "code_challenge_methods_supported": [null, "S256"],
        "scopes_supported": [7, "offline_access"],
        "client_id_metadata_document_supported": "no",
    }));
    assert_eq!(login(&provider.oauth(), CONSENT).await.unwrap()["scope"], "read offline_access");
}

#[tokio::test]
async fn pkce_that_is_not_announced_takes_a_configured_client() {
    let provider = Provider::with_metadata(json!({"code_challenge_methods_supported": null}));
    assert_refused(login(&provider.oauth(), CONSENT).await, "does not offer PKCE");
    let configured = provider.oauth_with(|it| it.client_id = Some("ours".into()));
    assert_eq!(login(&configured, CONSENT).await.unwrap()["code_challenge_method"], "S256");
}

#[tokio::test]
async fn a_client_secret_goes_to_another_origin_only_once_that_is_pinned() {
    let provider = Provider::start();
    let robot = |issuer| {
        provider.oauth_with(|it| {
            it.client_id = Some("robot".into());
            it.client_secret = Some(Secret::new(issued("secret", 0)));
            (it.client_credentials, it.issuer) = (true, issuer);
        })
    };
    let error = assert_refused(login(&robot(None), "").await, "only if you say so");
    assert_eq!(error.reason(), Some(&Reason::IssuerNotPinned(provider.issuer())));
    assert_eq!(provider.token_requests(), []);

    let pinned = robot(Some(provider.issuer()));
    assert!(pinned.renew(&Challenge::new(401, "", None)).await.unwrap());
    assert_eq!(token_of(&pinned).await, Some(issued("access", 1)));
}

#[tokio::test]
async fn the_device_flow_polls_until_the_code_is_entered() {
    let (provider, mut shown) = (Provider::start(), String::new());
    provider.reply_next(400, json!({"error": "authorization_pending"}));
    provider.reply_next(428, json!({"error": "authorization_pending"}));
    provider.oauth().login_with_code(|page, code| shown = format!("{page} {code}")).await.unwrap();
    assert_eq!(shown, format!("{}/enter AB-12", provider.issuer()));
    assert_eq!(provider.token_requests().len(), 3);
    assert_eq!(token_of(&provider.oauth()).await, Some(issued("access", 1)));

    let without = Provider::with_metadata(json!({"device_authorization_endpoint": null}));
    let error = without.oauth().login_with_code(|_, _| {}).await.unwrap_err();
    assert_eq!(error.reason(), Some(&Reason::NoDeviceFlow));
}
