//! Proves who the client is with a signed JWT (RFC 7523).

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use oauth2::CsrfToken;
use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, RsaKeyPair};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::Error;
use crate::errors::misconfigured;
use crate::record::now;

const LIFETIME_SECONDS: u64 = 300;

pub(crate) fn signed(key_file: &Path, client_id: &str, issuer: &str) -> Result<String, Error> {
    let name = key_file.display();
    let pem = std::fs::read(key_file)
        .map_err(|cause| misconfigured(format!("cannot read {name}: {cause}")))?;
    let claims = json!({
        "iss": client_id,
        "sub": client_id,
        "aud": issuer,
        "iat": now(),
        "exp": now() + LIFETIME_SECONDS,
        "jti": CsrfToken::new_random().secret(),
    });
    PrivateKeyDer::from_pem_slice(&pem)
        .ok()
        .and_then(|key| sign(key.secret_der(), &claims))
        .ok_or_else(|| {
            misconfigured(format!("{name} holds no unencrypted P-256, P-384 or RSA key in PKCS #8"))
                .with_hint("convert it with `openssl pkcs8 -topk8 -nocrypt`")
        })
}

fn sign(key: &[u8], claims: &Value) -> Option<String> {
    let random = SystemRandom::new();
    let message = |algorithm: &str| {
        [&json!({"alg": algorithm, "typ": "JWT"}), claims]
            .map(|part| BASE64.encode(part.to_string()))
            .join(".")
    };
    for (name, curve) in [
        ("ES256", &signature::ECDSA_P256_SHA256_FIXED_SIGNING),
        ("ES384", &signature::ECDSA_P384_SHA384_FIXED_SIGNING),
    ] {
        if let Ok(pair) = EcdsaKeyPair::from_pkcs8(curve, key, &random) {
            let message = message(name);
            let signature = pair.sign(&random, message.as_bytes()).ok()?;
            return Some(format!("{message}.{}", BASE64.encode(signature)));
        }
    }
    let pair = RsaKeyPair::from_pkcs8(key).or_else(|_| RsaKeyPair::from_der(key)).ok()?;
    let (message, mut signature) = (message("RS256"), vec![0; pair.public().modulus_len()]);
    pair.sign(&signature::RSA_PKCS1_SHA256, &random, message.as_bytes(), &mut signature).ok()?;
    Some(format!("{message}.{}", BASE64.encode(signature)))
}

#[cfg(test)]
mod tests {
    use ring::signature::{KeyPair, UnparsedPublicKey};

    use super::*;

    #[test]
    fn the_key_decides_the_algorithm() {
        let random = SystemRandom::new();
        for (name, curve, check) in [
            (
                "ES256",
                &signature::ECDSA_P256_SHA256_FIXED_SIGNING,
                &signature::ECDSA_P256_SHA256_FIXED,
            ),
            (
                "ES384",
                &signature::ECDSA_P384_SHA384_FIXED_SIGNING,
                &signature::ECDSA_P384_SHA384_FIXED,
            ),
        ] {
            let key = EcdsaKeyPair::generate_pkcs8(curve, &random).unwrap();
            let pair = EcdsaKeyPair::from_pkcs8(curve, key.as_ref(), &random).unwrap();
            let jwt = sign(key.as_ref(), &json!({})).unwrap();
            let (message, proof) = jwt.rsplit_once('.').unwrap();
            let public = UnparsedPublicKey::new(check, pair.public_key());
            public.verify(message.as_bytes(), &BASE64.decode(proof).unwrap()).unwrap();
            let header = BASE64.decode(message.split('.').next().unwrap()).unwrap();
            assert_eq!(serde_json::from_slice::<Value>(&header).unwrap()["alg"], name);
        }
        assert_eq!(sign(b"not a key", &json!({})), None);
    }
}
