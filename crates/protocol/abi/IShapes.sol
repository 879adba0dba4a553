// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// The Shapes token. Enums are uint8.
interface IShapes {
    struct ComposeCall {
        uint256 survivorId;
        uint256[] burnIds;
    }

    struct ComposeInputView {
        uint256 id;
        bytes32 seed;
        uint8 denominationIndex;
        uint32 originCount;
        uint8 inkGene;
        bytes modules;
    }

    struct ComposeRecordView {
        uint8 survivorDenominationIndex;
        uint32 survivorOriginCount;
        uint8 survivorInkGene;
        bytes survivorModules;
        uint256 ownerTokenFrom;
        ComposeInputView[] inputs;
    }

    struct ShapeState {
        bytes32 seed;
        uint8 denominationIndex;
        uint32 originCount;
        uint8 inkGene;
        bool isBlack;
        uint8 formation;
        uint256 faceValueWei;
        uint256 redeemableValueWei;
        bytes modules;
    }

    struct ShapeChildPreview {
        bytes32 seed;
        uint8 denominationIndex;
        uint32 originCount;
        uint8 inkGene;
        uint256 faceValueWei;
        bytes modules;
    }

    function admin() external view returns (address);
    function approve(address to, uint256 tokenId) external;
    function artist() external view returns (address);
    function artistAttestationDigest(bytes32 releaseHash) external view returns (bytes32);
    function artistReleaseHash() external view returns (bytes32);
    function artistSignature() external view returns (bytes memory);
    function attestArtist(bytes32 releaseHash, bytes calldata signature) external;
    function backingOf(uint256 tokenId) external view returns (uint256);
    function balanceOf(address owner) external view returns (uint256);
    function blackShapeCount() external view returns (uint256);
    function burn(uint256 tokenId) external;
    function burnBacking(uint256 tokenId) external;
    function burnedBacking() external view returns (uint256);
    function childSeed(bytes32 parentSeed, uint256 childIndex) external pure returns (bytes32);
    function collection() external view returns (address);
    function compose(uint256 survivorId, uint256[] calldata burnIds) external returns (uint256);
    function composeDepth(uint256 survivorId) external view returns (uint256);
    function composeMany(ComposeCall[] calldata calls) external returns (uint256[] memory outIds);
    function composeRecordAt(uint256 survivorId, uint256 depth) external view returns (ComposeRecordView memory);
    function contractURI() external view returns (string memory);
    function decompose(uint256 survivorId) external returns (uint256[] memory restoredIds);
    function decomposeMany(uint256[] calldata survivorIds) external returns (uint256[][] memory restoredIds);
    function decomposeManyTo(uint256[] calldata survivorIds, address recipient) external returns (uint256[][] memory restoredIds);
    function decomposeTo(uint256 survivorId, address recipient) external returns (uint256[] memory restoredIds);
    function denomIndexOf(uint256 tokenId) external view returns (uint8);
    function denominationAt(uint8 index) external pure returns (uint256);
    function denominationCount() external pure returns (uint8);
    function effectiveModulesOf(uint256 tokenId) external view returns (bytes memory);
    function exists(uint256 tokenId) external view returns (bool);
    function feeRecipient() external view returns (address);
    function feesOwedTo(address recipient) external view returns (uint256);
    function formationOf(uint256 tokenId) external view returns (uint8);
    function geometryOf(uint256 tokenId) external view returns (uint256 cols, uint256 rows, uint256 moduleCount);
    function getApproved(uint256 tokenId) external view returns (address);
    function inkGeneOf(uint256 tokenId) external view returns (uint8);
    function isApprovedForAll(address owner, address operator) external view returns (bool);
    function isBlackShape(uint256 tokenId) external view returns (bool);
    function isComplete(uint256 tokenId) external view returns (bool);
    function isSupportedDenomination(uint256 amountWei) external pure returns (bool);
    function lockPointer(uint8 pointer) external;
    function lockPresentation() external;
    function market() external view returns (address target, bool locked);
    function metadataJSON(uint256 tokenId) external view returns (string memory);
    function mint(uint256 amountWei) external payable returns (uint256 tokenId);
    function mintBatch(uint256 amountWei, uint256 quantity) external payable returns (uint256 firstTokenId);
    function mintBatchTo(uint256 amountWei, uint256 quantity, address to) external payable returns (uint256 firstTokenId);
    function mintFee() external view returns (uint256);
    function mintStart() external view returns (uint64);
    function mintTo(uint256 amountWei, address to) external payable returns (uint256 tokenId);
    function moduleAt(uint256 tokenId, uint256 index) external view returns (uint8 kind, bool solid, uint16 rotation, uint256 cx, uint256 cy, uint256 size, uint256 weight);
    function modulesOf(uint256 tokenId) external view returns (bytes memory);
    function name() external view returns (string memory);
    function originCountOf(uint256 tokenId) external view returns (uint256);
    function owner() external view returns (address);
    function ownerOf(uint256 tokenId) external view returns (address);
    function ownerToken() external view returns (uint256);
    function pendingFees() external view returns (uint256);
    function positionOf(uint256 tokenId) external view returns (address);
    function positions() external view returns (address target, bool locked);
    function presentationLocked() external view returns (bool);
    function previewCompose(uint256 survivorId, uint256[] calldata burnIds) external view returns (ShapeState memory);
    function previewSplit(uint256 tokenId, uint8[] calldata outDenoms) external view returns (ShapeChildPreview[] memory children);
    function redeem(uint256 tokenId) external;
    function redeemBatch(uint256[] calldata tokenIds) external returns (uint256 totalWei);
    function redeemBatchTo(uint256[] calldata tokenIds, address recipient) external returns (uint256 totalWei);
    function redeemTo(uint256 tokenId, address recipient) external;
    function redeemableBacking() external view returns (uint256);
    function refreshMetadata() external;
    function renderer() external view returns (address);
    function renounceAdmin() external;
    function royaltyInfo(uint256 tokenId, uint256 salePrice) external pure returns (address receiver, uint256 amount);
    function safeTransferFrom(address from, address to, uint256 tokenId) external;
    function safeTransferFrom(address from, address to, uint256 tokenId, bytes calldata data) external;
    function seedOf(uint256 tokenId) external view returns (bytes32);
    function setApprovalForAll(address operator, bool approved) external;
    function setCollection(address newCollection) external;
    function setFeeRecipient(address newRecipient) external;
    function setMintFee(uint256 newFee) external;
    function setPointer(uint8 pointer, address target) external;
    function setRenderer(address newRenderer) external;
    function shapeState(uint256 tokenId) external view returns (ShapeState memory);
    function split(uint256 tokenId, uint8[] calldata outDenoms) external returns (uint256[] memory newIds);
    function splitOriginOf(uint256 childId) external view returns (bytes32 parentSeed, uint256 parentId, uint8 parentDenomIndex, uint8 originDenomIndex, uint8 parentInkGene, bytes memory parentModules, uint256 childIndex);
    function splitTo(uint256 tokenId, uint8[] calldata outDenoms, address recipient) external returns (uint256[] memory newIds);
    function supportsInterface(bytes4 interfaceId) external view returns (bool);
    function svg(uint256 tokenId) external view returns (string memory);
    function symbol() external view returns (string memory);
    function tokenURI(uint256 tokenId) external view returns (string memory);
    function totalMinted() external view returns (uint256);
    function totalSupply() external view returns (uint256);
    function transferAdmin(address newAdmin) external;
    function transferFrom(address from, address to, uint256 tokenId) external;
    function unicodeCard(uint256 tokenId) external view returns (string memory);
    function unit() external pure returns (uint256);
    function valueOf(uint256 tokenId) external view returns (uint256);
    function withdrawFees(address recipient) external;

    event AdminTransferred(address indexed previousAdmin, address indexed newAdmin);
    event Approval(address indexed owner, address indexed approved, uint256 indexed tokenId);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);
    event ArtistAttested(address indexed artist, bytes32 indexed releaseHash, bytes signature);
    event BatchMetadataUpdate(uint256 fromTokenId, uint256 toTokenId);
    event BlackShapeCreated(uint256 indexed tokenId, uint256 burnedWei);
    event CollectionUpdated(address indexed collection);
    event Composed(uint256 indexed survivorId, uint256[] burnedIds, uint8 denomIndex, uint32 originCount);
    event ContractURIUpdated();
    event Decomposed(uint256 indexed survivorId, uint256[] restoredIds, uint8 survivorDenomIndex, uint32 survivorOriginCount);
    event FeeRecipientUpdated(address indexed previousRecipient, address indexed newRecipient);
    event FeesWithdrawn(address indexed recipient, uint256 amountWei);
    event InkGene(uint256 indexed tokenId, uint8 gene);
    event MarketLocked(address indexed market);
    event MarketSet(address indexed market);
    event MetadataUpdate(uint256 tokenId);
    event MintFeeAccrued(uint256 amountWei);
    event MintFeeUpdated(uint256 previousFee, uint256 newFee);
    event ModulesSampled(uint256 indexed tokenId, bytes modules);
    event OwnerTokenMoved(uint256 indexed fromTokenId, uint256 indexed toTokenId);
    event PositionsLocked(address indexed positions);
    event PositionsSet(address indexed positions);
    event PresentationLocked(address indexed renderer, address indexed collection);
    event RendererUpdated(address indexed renderer);
    event ShapeAbsorbed(uint256 indexed survivorId, uint256 indexed burnedId);
    event ShapeFragmentCreated(uint256 indexed parentId, uint256 indexed childId, bytes32 indexed parentSeed, uint256 childIndex);
    event ShapeMinted(uint256 indexed tokenId, address indexed to, uint256 amountWei, bytes32 seed, uint256 originCount);
    event ShapeRedeemed(uint256 indexed tokenId, address indexed to, uint256 amountWei, uint256 originCount);
    event ShapeRevived(uint256 indexed survivorId, uint256 indexed revivedId);
    event Split(uint256 indexed tokenId, bytes32 indexed parentSeed, uint256[] newIds, uint8[] outDenoms, uint32[] originCounts);
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);

    error AdminInvalidAdmin(address admin);
    error AdminInvalidFeeRecipient(address recipient);
    error AdminUnauthorizedAccount(address account);
    error ArtistAlreadyAttested();
    error CannotComposeWithSelf(uint256 tokenId);
    error CollectionNotSet();
    error ComposeRecordOutOfRange(uint256 survivorId, uint256 depth, uint256 depthAvailable);
    error DenominationIndexOutOfRange(uint256 index);
    error DirectDepositRejected();
    error DuplicateComposeInput(uint256 tokenId);
    error ERC721IncorrectOwner(address sender, uint256 tokenId, address owner);
    error ERC721InsufficientApproval(address operator, uint256 tokenId);
    error ERC721InvalidApprover(address approver);
    error ERC721InvalidOperator(address operator);
    error ERC721InvalidOwner(address owner);
    error ERC721InvalidReceiver(address receiver);
    error ERC721InvalidSender(address sender);
    error ERC721NonexistentToken(uint256 tokenId);
    error EthTransferFailed(address to, uint256 amountWei);
    error IncorrectPayment(uint256 expected, uint256 provided);
    error InvalidArtistReleaseHash();
    error InvalidArtistSignature();
    error InvalidGene(uint256 gene);
    error InvalidPointer();
    error InvalidPointerTarget();
    error InvalidRecipient(address recipient);
    error MintFeeAboveCap(uint256 fee);
    error MintNotOpen();
    error NoComposeInputs();
    error NoComposeRecord(uint256 survivorId);
    error NoFeesPending();
    error NoOwnerToken();
    error NotASplitChild(uint256 tokenId);
    error NotApexComplete(uint256 tokenId);
    error NotShapeOwner(uint256 tokenId, address caller);
    error PointerIsLocked();
    error PresentationIsLocked();
    error ReentrancyGuardReentrantCall();
    error SelfCustodyRejected(uint256 tokenId);
    error SplitSumMismatch(uint256 inputBacking, uint256 outputSum);
    error SplitTooFewOutputs();
    error TokenIsBlack(uint256 tokenId);
    error UnsupportedCollection(address collection);
    error UnsupportedDenomination(uint256 amountWei);
    error UnsupportedRenderer(address renderer);
    error ZeroQuantity();
}
