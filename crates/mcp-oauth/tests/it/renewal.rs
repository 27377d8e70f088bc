use tokio::task::JoinSet;

use crate::provider::{CONSENT, login};
use crate::*;

async fn signed_in() -> (Provider, OAuth) {
    let provider = Provider::start();
    let oauth = provider.oauth();
    login(&oauth, CONSENT).await.unwrap();
    (provider, oauth)
}

fn refusal_of_first_token(status: u16, header: &str) -> Challenge {
    Challenge::new(status, header, Some(Secret::new(issued("access", 1))))
}

#[tokio::test]
async fn many_holders_of_one_sign_in_spend_its_refresh_token_once() {
    let (provider, oauth) = signed_in().await;
    let renew = |oauth: OAuth| async move { oauth.renew(&refusal_of_first_token(401, "")).await };
    let renewals = JoinSet::from_iter((0..10).map(|_| renew(provider.oauth())));
    assert_eq!(renewals.join_all().await, vec![Ok(true); 10]);
    let requests = provider.token_requests();
    assert_eq!((requests.len(), &requests[1]["refresh_token"]), (2, &issued("refresh", 1)));
    assert_eq!(token_of(&oauth).await, Some(issued("access", 2)));
}

#[tokio::test]
async fn a_renewal_that_its_caller_gives_up_is_stored_all_the_same() {
    let (_provider, oauth) = signed_in().await;
    let challenge = refusal_of_first_token(401, "");
    tokio::select! {
        biased;
        outcome = oauth.renew(&challenge) => panic!("it ended at once: {outcome:?}"),
        () = async {} => {}
    }
    oauth.settle().await;
    assert_eq!(token_of(&oauth).await, Some(issued("access", 2)));
}

#[tokio::test]
async fn an_outage_keeps_the_sign_in_and_a_refusal_ends_it() {
    let ((provider, oauth), challenge) = (signed_in().await, refusal_of_first_token(401, ""));
    for (status, body) in [
        (503, json!({})),
        (400, json!({"error": "temporarily_unavailable"})),
        (400, json!({"error": "slow_down"})),
        (200, json!({"access_token": 7})),
    ] {
        provider.reply_next(status, body);
        assert_eq!(oauth.renew(&challenge).await.unwrap_err().kind(), ErrorKind::Unreachable);
        assert_eq!(token_of(&oauth).await, Some(issued("access", 1)));
    }
    provider.reply_next(400, json!({"error": "invalid_grant"}));
    assert!(!oauth.renew(&challenge).await.unwrap());
    assert_eq!(token_of(&oauth).await, None);
}

#[tokio::test]
async fn a_scope_that_was_lacking_is_asked_for_at_the_next_login() {
    let (_provider, oauth) = signed_in().await;
    let challenge =
        refusal_of_first_token(403, r#"Bearer error="insufficient_scope", scope="admin""#);
    assert_refused(oauth.renew(&challenge).await, "needs the scope 'admin'");
    assert_eq!(login(&oauth, CONSENT).await.unwrap()["scope"], "read admin");
}
