//! halo2's two provers, on libzkrig.

use crate::column::{self, least_width, trimmed_advice, write_integers, FULL_WIDTH};
use crate::error::{Error, Result};
use crate::{files, synthesis, verifying_key, Opening, Transcript};
use halo2_axiom::halo2curves::bn256::{Bn256, Fq, Fr, G1Affine};
use halo2_axiom::plonk::{Circuit, ProvingKey, VerifyingKey};
use halo2_axiom::poly::commitment::CommitmentScheme;
use halo2_axiom::poly::kzg::commitment::ParamsKZG;
use halo2_axiom::poly::kzg::multiopen::{ProverGWC, ProverSHPLONK};
use halo2_axiom::transcript::{EncodedChallenge, TranscriptWrite};
use std::cell::OnceCell;
use std::marker::PhantomData;
use std::mem::transmute;
use std::sync::OnceLock;
use std::{io, slice};
use zkrig::halo2::{Column, Key, KeyParts, Prover};
use zkrig::{Bn254G1, Engine, Scalar};

/// One of halo2's two provers for KZG, which here only names the opening.
pub trait KzgProver {
    /// The one that it makes.
    const OPENING: Opening;
}

impl KzgProver for ProverSHPLONK<'_, Bn256> {
    const OPENING: Opening = Opening::Shplonk;
}

impl KzgProver for ProverGWC<'_, Bn256> {
    const OPENING: Opening = Opening::Gwc;
}

static ENGINE: OnceLock<Engine> = OnceLock::new();

/// The engine that proofs run on. Unless one was set, the first use opens it as the `ZKRIG_*` variables say.
pub fn engine() -> Result<&'static Engine> {
    if let Some(engine) = ENGINE.get() {
        return Ok(engine);
    }
    let opened = Engine::new()?;
    Ok(ENGINE.get_or_init(|| opened))
}

/// Chooses the engine, before the first proof.
pub fn set_engine(engine: Engine) -> Result<()> {
    ENGINE.set(engine).map_err(|_| Error::Argument("there is an engine already; set it before the first proof".into()))
}

/// halo2's `create_proof`, with the same arguments, for one circuit. The proof is verified before this returns,
/// and after a failure the transcript holds part of one. `rng` is not used: blinding comes from the operating system.
pub fn create_proof<Scheme, P, E, R, T, C>(
    params: &ParamsKZG<Bn256>,
    key: &ProvingKey<G1Affine>,
    circuits: &[C],
    instances: &[&[&[Fr]]],
    _rng: R,
    transcript: &mut T,
) -> Result<()>
where
    Scheme: CommitmentScheme<ParamsProver = ParamsKZG<Bn256>>,
    P: KzgProver,
    E: EncodedChallenge<G1Affine>,
    T: TranscriptWrite<G1Affine, E>,
    C: Circuit<Fr>,
{
    let ([circuit], [instances]) = (circuits, instances) else {
        let (circuits, sets) = (circuits.len(), instances.len());
        return Err(Error::Argument(format!(
            "there are {circuits} circuits and {sets} sets of instances, expected one of each; make a proof of each"
        )));
    };
    let vk = key.get_vk();
    let advice: Vec<OnceCell<Held>> = (0..vk.cs().num_advice_columns()).map(|_| OnceCell::new()).collect();
    let finished = || advice.iter().map(|held| held.get().map(Held::column).unwrap_or_default()).collect::<Vec<_>>();

    let mut g_lagrange = Vec::new();
    let key = borrow_key(params, key, P::OPENING, &mut g_lagrange)?;
    let mut transcript = Adapter(transcript, PhantomData);
    let mut prover = start(&key, vk, instances, &mut transcript)?;
    synthesis::synthesize(
        vk,
        circuit,
        instances,
        &mut |column, values| _ = advice[column].set(Held::new(vk, values)),
        &mut |challenges| Ok(prover.commit(&finished(), as_scalars_mut(challenges))?),
    )?;
    prover.finish(&finished())?;
    Ok(())
}

/// halo2's `create_proof_from_advice`, for a circuit of one phase, and otherwise as [`create_proof`]. The columns
/// may leave out their last zeros.
pub fn create_proof_from_advice<Scheme, P, E, R, T>(
    params: &ParamsKZG<Bn256>,
    key: &ProvingKey<G1Affine>,
    instances: &[&[Fr]],
    advice: Vec<Vec<Fr>>,
    _rng: R,
    transcript: &mut T,
) -> Result<()>
where
    Scheme: CommitmentScheme<ParamsProver = ParamsKZG<Bn256>>,
    P: KzgProver,
    E: EncodedChallenge<G1Affine>,
    T: TranscriptWrite<G1Affine, E>,
{
    let vk = key.get_vk();
    synthesis::check_one_phase(vk)?;
    column::check_advice(vk, &advice)?;
    let advice: Vec<Held> = advice.into_iter().map(|values| Held::new(vk, values)).collect();

    let mut g_lagrange = Vec::new();
    let key = borrow_key(params, key, P::OPENING, &mut g_lagrange)?;
    let mut transcript = Adapter(transcript, PhantomData);
    start(&key, vk, instances, &mut transcript)?.finish(&advice.iter().map(Held::column).collect::<Vec<_>>())?;
    Ok(())
}

/// The columns stay in halo2's key. The points cannot be borrowed, so they are copied to `g_lagrange`.
fn borrow_key<'a>(
    params: &ParamsKZG<Bn256>,
    key: &'a ProvingKey<G1Affine>,
    opening: Opening,
    g_lagrange: &'a mut Vec<Bn254G1>,
) -> Result<Key<'a>> {
    files::check_params(params, key.get_vk())?;
    g_lagrange.resize(column::rows(key.get_vk()), Bn254G1::default());
    // SAFETY: a point is plain words.
    let bytes =
        unsafe { slice::from_raw_parts_mut(g_lagrange.as_mut_ptr().cast::<u8>(), size_of_val(&g_lagrange[..])) };
    files::write_g_lagrange(bytes, params)?;

    // The caller's transcript takes the place of the one that is named here.
    let verifying_key = &verifying_key(params, key.get_vk(), Transcript::Blake2b, opening);
    let fixed: Vec<Column> = key.fixed_values().iter().map(|values| as_column(values)).collect();
    let sigmas: Vec<Column> = key.permutation().permutations().iter().map(|values| as_column(values)).collect();
    Ok(Key::new(engine()?, &KeyParts { verifying_key, g_lagrange, fixed: &fixed, sigmas: &sigmas })?)
}

fn start<'a>(
    key: &'a Key,
    vk: &VerifyingKey<G1Affine>,
    instances: &[&[Fr]],
    transcript: &'a mut dyn zkrig::halo2::Transcript,
) -> Result<Prover<'a>> {
    column::check_instances(vk, instances)?;
    let instances: Vec<Column> = instances.iter().map(|values| as_column(values)).collect();
    Ok(Prover::with_transcript(key, &instances, transcript)?)
}

/// A finished advice column, in the least memory.
enum Held {
    Wide(Vec<Fr>),
    Narrow { bytes: Vec<u8>, width: usize },
}

impl Held {
    fn new(key: &VerifyingKey<G1Affine>, mut values: Vec<Fr>) -> Self {
        values.truncate(trimmed_advice(key, &values).len());
        let width = least_width(&values);
        if width == FULL_WIDTH {
            values.shrink_to_fit();
            return Self::Wide(values);
        }
        let mut bytes = Vec::with_capacity(values.len() * width);
        write_integers(&mut bytes, &values, width).expect("a vector takes any bytes");
        Self::Narrow { bytes, width }
    }

    fn column(&self) -> Column<'_> {
        match self {
            Self::Wide(values) => as_column(values),
            Self::Narrow { bytes, width } => Column::integers(bytes, *width as u32),
        }
    }
}

/// halo2's transcript as the library's.
struct Adapter<'a, T, E>(&'a mut T, PhantomData<E>);

impl<T: TranscriptWrite<G1Affine, E>, E: EncodedChallenge<G1Affine>> zkrig::halo2::Transcript for Adapter<'_, T, E> {
    fn take_scalar(&mut self, scalar: Scalar, is_sent: bool) -> io::Result<()> {
        // SAFETY: see the layouts below.
        let scalar = unsafe { transmute::<Scalar, Fr>(scalar) };
        (if is_sent { T::write_scalar } else { T::common_scalar })(self.0, scalar)
    }

    fn take_point(&mut self, point: Bn254G1, is_sent: bool) -> io::Result<()> {
        // SAFETY: see the layouts below.
        let [x, y] = unsafe { transmute::<Bn254G1, [Fq; 2]>(point) };
        (if is_sent { T::write_point } else { T::common_point })(self.0, G1Affine { x, y })
    }

    fn squeeze(&mut self) -> io::Result<Scalar> {
        Ok(as_scalars_mut(&mut [self.0.squeeze_challenge().get_scalar()])[0])
    }
}

// Layouts: halo2curves and libzkrig both keep an element as four words in Montgomery form, reduced, and write
// infinity as zeros.
const _: () = assert!(size_of::<Fr>() == size_of::<Scalar>() && align_of::<Fr>() >= align_of::<Scalar>());

fn as_column(values: &[Fr]) -> Column<'_> {
    // SAFETY: see the layouts above.
    Column::montgomery(unsafe { slice::from_raw_parts(values.as_ptr().cast(), values.len()) })
}

fn as_scalars_mut(values: &mut [Fr]) -> &mut [Scalar] {
    // SAFETY: see the layouts above.
    unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
}
