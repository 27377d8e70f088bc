//! The vendors' formats. To add one, add a row: its prefixes, its form and an example.
//!
//! A test fills each `{kN}` of the example with N random characters: `a` letters and digits,
//! `l` letters, `u` capitals, `d` digits, `h` hexadecimal, `s` URL-safe base64, `b` base64.
//! What stands before a `|` is not secret.

use super::Body::{Alnum, Base64, Dotted, Hex, Path, UrlSafe};
use super::Form::{After, Custom, Ending, Marked, Random};
use super::structured::{
    airtable, aws_key_id, azure_client_secret, azure_signed, braintree, clickhouse, discord,
    exact_hex, firebase, jwt, mailchimp, one_password, resend, salesforce, self_described,
    telegram, terraform, zapier, zoho,
};
use super::{Shape, shape};

#[rustfmt::skip]
pub(crate) const SHAPES: &[Shape] = &[
    shape(&["eyJ"], Custom(jwt), "eyJ{s33}.eyJ{s60}.{s43}"),
    shape(&["key_", "pat_", "token_", "secret_", "live_", "test_"], Custom(self_described), "acme_live_{a30}{d2}"),

    // Code hosts and CI
    shape(&["ghp_", "gho_", "ghu_", "ghr_"], Marked(Alnum, 10), "ghp_{a36}"), // GitHub
    shape(&["ghs_", "github_pat_"], Marked(Dotted, 20), "github_pat_{a22}_{a59}"),
    shape(&["glpat-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-", "glft-", "glffct-", "glimt-",
            "glagent-", "gloas-", "glsoat-", "glwt-", "GR1348941"],
          Marked(Dotted, 20), "glpat-{s27}.01.{a9}"), // GitLab
    shape(&["ATATT3", "ATCTT3", "ATBB", "BBDC-"], Marked(Base64, 28), "ATATT3{s170}={h8}"), // Atlassian
    shape(&["sgp_"], Random(UrlSafe, 40), "sgp_{h16}_{h40}"), // Sourcegraph
    shape(&["CCIPAT_", "CCIPRJ_"], Marked(UrlSafe, 40), "CCIPAT_{a22}_{h40}"), // CircleCI
    shape(&["bkua_", "bkct_"], Marked(Dotted, 40), "bkua_{h40}"), // Buildkite
    shape(&["sqp_", "squ_", "sqa_"], Random(Hex, 40), "squ_{h40}"), // SonarQube
    shape(&["cr-"], Random(Hex, 56), "cr-{h58}"), // CodeRabbit
    shape(&["odt_"], Random(UrlSafe, 32), "odt_{a32}"), // Dependency-Track
    shape(&["ico-"], Random(Alnum, 32), "ico-{a32}"), // Infracost
    shape(&["ion_"], Random(Alnum, 42), "ion_{a42}"), // Ionic
    shape(&["waka_"], Marked(Hex, 36), "waka_{h8}-{h4}-{h4}-{h4}-{h12}"), // WakaTime

    // Package registries
    shape(&["npm_"], Random(Alnum, 30), "npm_{a36}"),
    shape(&["pypi-Ag"], Marked(UrlSafe, 40), "pypi-Ag{s150}"),
    shape(&["rubygems_"], Marked(Hex, 48), "rubygems_{h48}"),
    shape(&["cio"], Random(Alnum, 32), "cio{a32}"), // Rust crates
    shape(&["oy2"], Random(Alnum, 43), "oy2{a43}"), // NuGet
    shape(&["dckr_pat_", "dckr_oat_"], Marked(UrlSafe, 24), "dckr_pat_{s27}"), // Docker
    shape(&["AKCp", "cmVmdGtu"], Marked(Alnum, 50), "AKCp{a69}"), // JFrog
    shape(&["CLOJARS_"], Marked(Alnum, 60), "CLOJARS_{h60}"),

    // Models, and the tools around them
    shape(&["sk-"], Random(UrlSafe, 10), "sk-{a48}"), // OpenAI, DeepSeek, Moonshot and many more
    shape(&["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-ant-", "sk-or-v1-"], Marked(UrlSafe, 12), "sk-ant-api03-{s95}"),
    shape(&["sk_"], Random(UrlSafe, 28), "sk_{h48}"), // ElevenLabs, Novita, Cartesia
    shape(&["hf_", "api_org_"], Random(Alnum, 30), "hf_{l34}"), // Hugging Face
    shape(&["xai-"], Random(Alnum, 32), "xai-{a80}"),
    shape(&["gsk_"], Marked(Alnum, 32), "gsk_{a52}"), // Groq
    shape(&["pplx-"], Marked(Alnum, 32), "pplx-{a48}"), // Perplexity
    shape(&["r8_"], Random(Alnum, 32), "r8_{a37}"), // Replicate
    shape(&["nvapi-"], Marked(UrlSafe, 32), "nvapi-{s64}"), // NVIDIA
    shape(&["csk-"], Random(Alnum, 40), "csk-{a48}"), // Cerebras
    shape(&["fw_"], Random(Alnum, 22), "fw_{a24}"), // Fireworks
    shape(&["tgp_v1_"], Marked(UrlSafe, 32), "tgp_v1_{s43}"), // Together
    shape(&["esecret_"], Marked(Alnum, 20), "esecret_{a26}"), // Anyscale
    shape(&["rpa_"], Random(Alnum, 40), "rpa_{a46}"), // RunPod
    shape(&["pcsk_"], Marked(UrlSafe, 40), "pcsk_{a6}_{a63}"), // Pinecone
    shape(&["lsv2_pt_", "lsv2_sk_"], Marked(UrlSafe, 32), "lsv2_pt_{h32}_{h10}"), // LangSmith
    shape(&["llx-"], Random(Alnum, 40), "llx-{a48}"), // LlamaCloud
    shape(&["wandb_v1_"], Marked(UrlSafe, 40), "wandb_v1_{a27}_{a49}"),
    shape(&["tvly-"], Marked(UrlSafe, 24), "tvly-dev-{a32}"), // Tavily
    shape(&["jina_"], Random(UrlSafe, 40), "jina_{h32}{s28}"),
    shape(&["flp_"], Random(Alnum, 40), "flp_{a46}"), // Friendli
    shape(&["pa-"], Random(UrlSafe, 43), "pa-{a43}"), // Voyage
    shape(&["e2b_"], Random(Hex, 40), "e2b_{h40}"),

    // Browsers and scrapers
    shape(&["bb_live_", "bb_test_"], Marked(UrlSafe, 16), "bb_live_{s27}"), // Browserbase
    shape(&["bu_"], Random(UrlSafe, 32), "bu_{s43}"), // Browser Use
    shape(&["fc-"], Custom(exact_hex::<32>), "fc-{h32}"), // Firecrawl
    shape(&["apify_api_"], Marked(Alnum, 30), "apify_api_{a36}"),

    // Clouds, hosting and databases
    shape(&["AKIA", "ASIA", "ABIA", "ACCA"], Custom(aws_key_id), "AKIA{u16}"), // AWS
    shape(&["ABSKQmVkcm9j", "bedrock-api-key-", "IQoJb3JpZ2lu", "FwoGZXIvYXdz"], Marked(Base64, 60), "IQoJb3JpZ2lu{b300}="),
    shape(&["amzn.mws."], Marked(Hex, 36), "amzn.mws.{h8}-{h4}-{h4}-{h4}-{h12}"),
    shape(&["AIza"], Marked(UrlSafe, 30), "AIza{s35}"), // Google
    shape(&["ya29.", "GOCSPX-", "AQ.Ab"], Marked(Dotted, 24), "ya29.a0{s140}"),
    shape(&["1//0"], Random(UrlSafe, 40), "1//0{a3}-{s96}"),
    shape(&["7Q~", "8Q~"], Custom(azure_client_secret), "{a3}8Q~{s34}"),
    shape(&["JQQJ9", "AZDO", "AzCa", "AzSe", "AzFu", "AIoT", "ACDb", "+ASt", "+ASb", "+AEh", "+ACR"],
          Custom(azure_signed), "{a52}JQQJ99{a18}AZDO{a4}"),
    shape(&[":APA91b"], Custom(firebase), "AAAA{a7}:APA91b{s134}"),
    shape(&["y0_", "AQVN"], Random(UrlSafe, 35), "y0_{a55}"), // Yandex
    shape(&["ddp_", "ddo_"], Random(Alnum, 36), "ddp_{a36}"), // Deno
    shape(&["xau_"], Random(Alnum, 32), "xau_{a33}"), // Xata
    shape(&["4b1d"], Custom(clickhouse), "4b1d{u2}{a36}"),
    shape(&["tk-us-"], Marked(UrlSafe, 48), "tk-us-{s48}"), // Scalingo
    shape(&["aio_"], Random(Alnum, 28), "aio_{a28}"), // Adafruit
    shape(&["LTAI"], Random(Alnum, 12), "LTAI{a20}"), // Alibaba
    shape(&["AKID"], Random(Alnum, 32), "AKID{a32}"), // Tencent
    shape(&["dop_v1_", "doo_v1_", "dor_v1_"], Marked(Hex, 64), "dop_v1_{h64}"), // DigitalOcean
    shape(&["cfut_", "cfat_", "cfk_"], Random(Alnum, 40), "cfut_{a48}"), // Cloudflare
    shape(&["HRKU-"], Marked(UrlSafe, 36), "HRKU-AA{s58}"), // Heroku
    shape(&["fo1_", "fm1a_", "fm1r_", "fm2_"], Random(Base64, 40), "fm2_{b120}=="), // Fly.io
    shape(&["vcp_", "vck_", "vci_", "vca_", "vcr_"], Random(Alnum, 24), "vcp_{a56}"), // Vercel
    shape(&["nfp_", "nfc_", "nfo_"], Random(Alnum, 32), "nfp_{a36}"), // Netlify
    shape(&["rnd_"], Random(Alnum, 24), "rnd_{a28}"), // Render
    shape(&["sbp_", "sb_secret_"], Random(UrlSafe, 28), "sbp_{h40}"), // Supabase
    shape(&["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Marked(Dotted, 32), "pscale_pw_{s43}"), // PlanetScale
    shape(&["napi_"], Random(Alnum, 60), "napi_{a64}"), // Neon
    shape(&["npg_"], Random(Alnum, 12), "npg_{a4}{d2}{u3}{d3}"),
    shape(&["AVNS_"], Marked(UrlSafe, 16), "AVNS_{s19}"), // Aiven
    shape(&["dapi"], Marked(Hex, 32), "dapi{h32}-2"), // Databricks
    shape(&[".atlasv1."], Custom(terraform), "{a14}.atlasv1.{a67}"),
    shape(&["pul-"], Marked(Hex, 40), "pul-{h40}"), // Pulumi
    shape(&["sha256~"], Marked(UrlSafe, 43), "sha256~{s43}"), // OpenShift
    shape(&["tskey-"], Marked(UrlSafe, 24), "tskey-auth-{a12}-{a32}"), // Tailscale

    // Vaults and keys
    shape(&["hvs.", "hvb.", "hvr."], Random(UrlSafe, 24), "hvs.{s90}"), // HashiCorp
    shape(&["dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "dp.scim.", "dp.audit."], Marked(Dotted, 40), "dp.st.dev.{a43}"), // Doppler
    shape(&["ops_eyJ"], Marked(Base64, 60), "ops_eyJ{b250}"), // 1Password
    shape(&["A3-"], Custom(one_password), "A3-{u6}-{u6}-{u5}-{u5}-{u5}-{u5}"),
    shape(&["AGE-SECRET-KEY-1"], Marked(Alnum, 50), "AGE-SECRET-KEY-1{u58}"),

    // Payments and shops
    shape(&["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_"], Marked(Alnum, 10), "rk_live_{a99}"), // Stripe
    shape(&["whsec_"], Marked(Base64, 24), "whsec_{b32}"),
    shape(&["sq0atp-", "sq0csp-"], Marked(UrlSafe, 22), "sq0csp-{s43}"), // Square
    shape(&["EAAA"], Random(UrlSafe, 60), "EAAAl{s59}"),
    shape(&["access_token$production$", "access_token$sandbox$"], Custom(braintree), "access_token$production${a16}${h32}"),
    shape(&["rzp_live_", "rzp_test_"], Marked(Alnum, 14), "rzp_live_{a14}"), // Razorpay
    shape(&["FLWSECK-", "FLWSECK_TEST-"], Marked(UrlSafe, 12), "FLWSECK-{h32}-X"), // Flutterwave
    shape(&["pdl_live_apikey_", "pdl_sdbx_apikey_"], Marked(UrlSafe, 40), "pdl_live_apikey_{a26}_{a22}_{a3}"), // Paddle
    shape(&["access-production-", "access-sandbox-"], Marked(Hex, 36), "access-sandbox-{h8}-{h4}-{h4}-{h4}-{h12}"), // Plaid
    shape(&["shpat_", "shpca_", "shppa_", "shpss_"], Marked(Alnum, 32), "shpat_{h32}"), // Shopify
    shape(&["shippo_live_", "shippo_test_"], Marked(Hex, 40), "shippo_live_{h40}"),
    shape(&["EZAK", "EZTK"], Random(Alnum, 54), "EZAK{a54}"), // EasyPost
    shape(&["duffel_live_", "duffel_test_"], Marked(UrlSafe, 43), "duffel_live_{s43}"),

    // Mail and chat
    shape(&["SG."], Random(Dotted, 20), "SG.{s22}.{s43}"), // SendGrid
    shape(&["key-"], Custom(exact_hex::<32>), "key-{h32}"), // Mailgun
    shape(&["-us"], Ending(mailchimp), "{h32}-us{d2}"),
    shape(&["xkeysib-", "xsmtpsib-"], Marked(UrlSafe, 64), "xkeysib-{h64}-{a16}"), // Brevo
    shape(&["re_"], Custom(resend), "re_{a8}_{a24}"),
    shape(&["mlsn."], Marked(Alnum, 40), "mlsn.{h64}"), // MailerSend
    shape(&["SK"], Custom(exact_hex::<32>), "SK{h32}"), // Twilio
    shape(&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxo-", "xoxc-", "xoxe-", "xoxe.", "xapp-", "xwfp-"],
          Marked(Dotted, 16), "xoxb-{d12}-{d13}-{a24}"), // Slack
    shape(&["xoxd-"], Marked(Base64, 40), "xoxd-{b40}%2B{b40}%3D"),
    shape(&[":AA"], Custom(telegram), "{d10}:AA{s33}"),
    shape(&["MT", "Mj", "Mz", "ND", "NT", "Nj", "Nz", "OD", "OT"], Custom(discord), "MT{a24}.G{s5}.{s38}"),
    shape(&["syt_"], Random(UrlSafe, 30), "syt_{a8}_{l20}_{a6}"), // Matrix
    shape(&["EAA"], Random(Alnum, 90), "EAAG{a180}"), // Meta

    // Monitoring and office tools
    shape(&["sntrys_", "sntryu_", "sntrya_"], Marked(Base64, 40), "sntryu_{h64}"), // Sentry
    shape(&["glsa_", "glc_", "eyJrIjoi"], Random(Base64, 32), "glsa_{a32}_{h8}"), // Grafana
    shape(&["NRAK-", "NRII-", "NRIQ-", "NRAA-"], Marked(UrlSafe, 27), "NRAK-{u27}"), // New Relic
    shape(&["dt0c01.", "dt0s01."], Marked(Dotted, 60), "dt0c01.{u24}.{u64}"), // Dynatrace
    shape(&["phx_", "phc_", "phs_", "pha_", "phr_"], Marked(Alnum, 40), "phx_{a47}"), // PostHog
    shape(&["PMAK-"], Marked(Hex, 59), "PMAK-{h24}-{h34}"), // Postman
    shape(&["lin_api_", "lin_oauth_"], Marked(Alnum, 32), "lin_api_{a40}"), // Linear
    shape(&["ntn_", "secret_"], Random(Alnum, 43), "ntn_{d11}{a35}"), // Notion
    shape(&["pat"], Custom(airtable), "pat{a14}.{h64}"),
    shape(&["pat-na1-", "pat-na2-", "pat-eu1-"], Marked(Hex, 36), "pat-na1-{h8}-{h4}-{h4}-{h4}-{h12}"), // HubSpot
    shape(&["figd_", "figu_"], Marked(UrlSafe, 32), "figd_{s40}"), // Figma
    shape(&["sl."], Random(Dotted, 100), "sl.u.{s136}"), // Dropbox
    shape(&["CFPAT-"], Marked(UrlSafe, 40), "CFPAT-{s43}"), // Contentful
    shape(&["sk.eyJ"], Marked(Dotted, 40), "sk.eyJ{s60}.{s22}"), // Mapbox
    shape(&["p8e-"], Random(UrlSafe, 32), "p8e-{a32}"), // Adobe
    shape(&["pnu_", "pnb_"], Random(Alnum, 36), "pnu_{a36}"), // Prefect
    shape(&["rdme_"], Marked(Alnum, 60), "rdme_{a70}"), // ReadMe
    shape(&["00D"], Custom(salesforce), "00D{a12}!AQ{s94}"),
    shape(&["5Aep861"], Marked(Dotted, 40), "5Aep861{s80}"),
    shape(&["1000."], Custom(zoho), "1000.{h32}.{h32}"),
    shape(&["fio-u-"], Marked(UrlSafe, 60), "fio-u-{s64}"), // Frame.io
    shape(&["RGAPI-"], Marked(UrlSafe, 36), "RGAPI-{h8}-{h4}-{h4}-{h4}-{h12}"), // Riot Games
    shape(&["tfp_"], Random(UrlSafe, 44), "tfp_{a44}_{a14}"), // Typeform

    // Webhooks and endpoints, whose address is the credential
    shape(&["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"],
          After(Path, 24), "https://hooks.slack.com/services/|T{u8}/B{u8}/{a24}"),
    shape(&["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"],
          After(Path, 40), "https://discord.com/api/webhooks/|{d19}/{s68}"),
    shape(&["office.com/webhookb2/", "office.com/webhook/"],
          After(Path, 60), "https://a.webhook.office.com/webhookb2/|{h36}@{h36}/IncomingWebhook/{h32}/{h36}"),
    shape(&["hooks.zapier.com/hooks/catch/"], Custom(zapier), "https://hooks.zapier.com/hooks/catch/|{d7}/{a7}"),
    shape(&["mcp.zapier.com/api/mcp/s/"], After(Base64, 24), "https://mcp.zapier.com/api/mcp/s/|{a96}=="),
    shape(&["/open-apis/bot/v2/hook/"], After(Hex, 36), "https://open.feishu.cn/open-apis/bot/v2/hook/|{h8}-{h4}-{h4}-{h4}-{h12}"),
    shape(&["infura.io/v3/", "infura.io/ws/v3/", "alchemy.com/v2/", "alchemyapi.io/v2/", "quiknode.pro/"],
          After(UrlSafe, 20), "https://mainnet.infura.io/v3/|{h32}"),
    shape(&["/with/key/"], After(UrlSafe, 20), "https://maker.ifttt.com/trigger/a/with/key/|{s22}"),
];
